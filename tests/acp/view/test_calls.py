import json

import pytest

from magent.acp.view.calls import CallView
from magent.content.events import CallDrafted, ToolChanged
from magent.content.messages import ToolUse
from magent.content.tools import Diff, ToolCall, ToolResult
from tests.support.model import Reply, call, delta, sse
from tests.support.waiting import until


def drawn(client, session):
    """The content that agent-shell would draw: that of updates, and no other."""
    updates = client.of_kind(session, "tool_call_update")
    return [json.dumps(update["content"]) for update in updates if "content" in update]


def in_pieces(name, **arguments):
    text = json.dumps(arguments)
    opening = {"index": 0, "id": "c", "function": {"name": name, "arguments": ""}}
    pieces = ({"arguments": text[at : at + 50]} for at in range(0, len(text), 50))
    fragments = (opening, *({"index": 0, "function": piece} for piece in pieces))
    return sse(*(delta(tool_calls=[fragment]) for fragment in fragments))


async def test_output_shows_as_it_comes_at_the_end_and_after_a_load(client, model, project):
    wait = "until [ -e {} ]; do sleep 0.02; done".format
    model.will(call("bash", command=f"echo a$((1)); {wait(1)}; echo b$((2)); {wait(2)}; exit 1"))
    session = await client.new_session(project)
    turn = await client.begin_prompt(session, "Go.")
    for count in (1, 2):
        await until(lambda count=count: len(drawn(client, session)) == count)
        (project / str(count)).touch()
    await turn
    first, second, last = drawn(client, session)
    assert "a1" in first and "b2" not in first and r"a1\nb2" in second and r"a1\nb2" in last
    client.updates.clear()
    await client.call("session/load", sessionId=session, cwd=str(project), mcpServers=[])
    assert drawn(client, session) == [last]


async def test_a_long_write_shows_while_it_streams_and_fails_if_it_breaks_off(
    client, model, project
):
    model.will(Reply(raw=in_pieces("write_file", path="a.py", content="x" * 2000), hang=True))
    session = await client.new_session(project)
    turn = await client.begin_prompt(session, "Go.")
    await until(lambda: client.of_kind(session, "tool_call"))
    (begun,) = client.of_kind(session, "tool_call")
    assert begun["title"].startswith("Write a.py (") and begun["status"] == "pending"
    await client.cancel(session)
    await turn
    ended = client.of_kind(session, "tool_call_update")[-1]
    assert (ended["toolCallId"], ended["status"]) == (begun["toolCallId"], "failed")


async def test_a_drafted_call_keeps_its_id(chat, model):
    body = in_pieces("glob", pattern="x" * 2000) + sse(delta("stop"), "[DONE]")
    model.will(Reply(raw=body))
    await chat.ask()
    drafts = [event for event in chat.events if isinstance(event, CallDrafted)]
    (id,) = {event.use.call.id for event in chat.events if isinstance(event, ToolChanged)}
    assert {(draft.call_id, draft.is_abandoned) for draft in drafts} == {(id, False)}


@pytest.mark.parametrize(
    ("name", "title", "kind", "expected"),
    [
        ("edit_file", "edit_file a_b.py", "edit", ("edit", "Edit a_b.py")),
        ("read_file", "read_file __init__.py", "read", ("read", "Read `__init__.py`")),
        ("write_file", "write_file a.py", "edit", ("edit", "Edit a.py")),
        ("wait_agent", "wait_agent", "other", (None, "Wait for the agents")),
        ("mcp__hub__list_issues", "mcp__hub__list_issues", "other", (None, "List issues on hub")),
        ("bash", "bash run.sh", "execute", ("execute", "bash run.sh")),
    ],
)
def test_titles_read_as_words_after_agent_shells_label(name, title, kind, expected):
    use = ToolUse(ToolCall("1", name, "{}"), title, kind)
    identity = CallView(is_agent_shell=True).identity(use)
    assert (identity.get("kind"), identity["title"]) == expected
    assert CallView(is_agent_shell=False).identity(use)["kind"] == kind


def test_an_edit_of_several_files_says_so():
    edit = ToolCall("1", "edit_file", json.dumps({"path": "a.py", "more_files": [{}, {}]}))
    identity = CallView(is_agent_shell=True).identity(ToolUse(edit, "edit_file a.py", "edit"))
    assert identity["title"] == "Edit a.py and 2 more"


def test_agent_shell_gets_the_first_diffs_of_a_large_edit_and_the_names_of_the_rest():
    diffs = tuple(Diff(f"/p/{number}.py", "a\n", "b\n") for number in range(10))
    use = ToolUse(ToolCall("c", "edit_file", "{}"), "", "edit", ToolResult("Done", diffs=diffs))
    event = ToolChanged(use=use, status="completed", is_new=False)
    *shown, rest = CallView(True).changed(event)[0]["content"]
    assert [block["path"] for block in shown] == [diff.path for diff in diffs[:8]]
    assert "/p/8.py\n/p/9.py" in rest["content"]["text"]
    assert len(CallView(False).changed(event)[0]["content"]) == 10


async def test_a_command_that_lasts_is_drawn_as_running(client, model, project):
    model.will(call("bash", command="sleep 60"))
    session = await client.new_session(project)
    turn = await client.begin_prompt(session, "Go.")
    await until(lambda: client.of_kind(session, "tool_call_update"))
    assert [u["status"] for u in client.of_kind(session, "tool_call_update")] == ["in_progress"]
    await client.cancel(session)
    await turn
