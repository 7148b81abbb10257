from pathlib import Path

import pytest

from magent.config.scope import Scope
from magent.content.events import ToolChanged
from magent.tools.catalog import catalog
from magent.workspace.host import open_workspace
from tests.support.chat import Chat
from tests.support.model import Reply, call
from tests.support.waiting import until


def read(path):
    return "read_file", {"path": path, "source": "disk"}


@pytest.mark.parametrize(
    ("tool", "arguments", "cure"),
    [
        ("read_buffer", {}, "read_file"),
        ("read_file", {"path": "a"}, "source"),
        ("read_file", {"path": ["a"], "source": "disk"}, "Expected `str`"),
        ("read_file", {"path": "missing", "source": "disk"}, "No such file"),
        ("grep", {"pattern": "("}, "unclosed group"),
    ],
)
async def test_bad_input_is_a_failed_result_that_names_the_cause(chat, tool, arguments, cure):
    result = await chat.use(tool, **arguments)
    assert result.error and cure in result.text


async def test_a_rejected_call_does_not_run_and_the_model_is_told(chat, model, project):
    chat.answer = "reject"
    model.will(call("bash", command="touch ran"))
    await chat.ask()
    assert "rejected" in model.results()[0]
    assert not (project / "ran").exists()


async def test_secrets_are_withheld_from_read_and_grep(chat, project):
    (project / ".env").write_text("TOKEN=hunter2")
    assert (await chat.use("read_file", path=".env", source="disk")).error == "denied"
    assert "hunter2" not in (await chat.use("grep", pattern="TOKEN")).text


async def test_the_model_learns_of_a_rejection_that_also_cancels(client, model, project):
    client.choice = None
    model.will(call("bash", command="touch ran"), Reply(hang=True))
    session = await client.new_session(project)
    turn = await client.begin_prompt(session, "Go.")
    await client.answer((await until(lambda: client.asked))[0], "reject_once")
    await client.cancel(session)
    await turn
    model.replies.clear()
    await client.prompt(session, "Try another way.")
    assert "user rejected" in model.results()[0]


async def test_an_approval_shows_the_whole_command(client, model, project):
    command = "echo start\n" + ": '*padding* ```'\n" * 3000 + "echo finish"
    model.will(call("bash", command=command))
    await client.prompt(await client.new_session(project), "Go.")
    parts = [each["content"]["text"] for each in client.asked[0]["params"]["toolCall"]["content"]]
    inside = [part.partition("````\n")[2].removesuffix("````") for part in parts]
    assert len(parts) > 1 and "".join(inside).startswith(f"{command}\n")


@pytest.mark.parametrize("path", ["docs/new.txt", "src/../../outside/new.txt"])
async def test_rules_and_the_prompt_use_the_real_target(chat, configure, project, path):
    configure('permissions.write = { "docs/**" = "allow", "*" = "allow" }')
    (outside := project.parent / "outside").mkdir()
    (project / "docs").symlink_to(outside)
    chat.answer = "reject"
    await chat.use("write_file", path=path, content="new", expected_revision="absent")
    (approval,) = chat.approvals
    assert [(diff.path, diff.new) for diff in approval.diffs] == [(f"{outside}/new.txt", "new")]
    assert f"{outside}/new.txt" in approval.detail and "outside the project" in approval.detail
    assert not (outside / "new.txt").exists()


async def test_a_dollar_in_a_path_is_an_ordinary_character(chat, project):
    await chat.use("write_file", path="$HOME/$id.tsx", content="x", expected_revision="absent")
    assert (project / "$HOME/$id.tsx").read_text() == "x"


async def test_an_approved_search_outside_shows_its_files_but_no_secrets(chat, project):
    (outside := project.parent / "outside").mkdir()
    (outside / "a.txt").write_text("TOKEN=public")
    (outside / ".env").write_text("TOKEN=hunter2")
    text = (await chat.use("grep", pattern="TOKEN", path=str(outside))).text
    assert len(chat.approvals) == 1 and "public" in text and "hunter2" not in text
    await chat.use("read_file", path=str(outside / "a.txt"), source="disk")
    assert len(chat.approvals) == 2


async def test_a_search_of_the_home_folder_withholds_hidden_files(runtime, model):
    (Path.home() / "notes").write_text("TOKEN=public")
    (Path.home() / ".pypirc").write_text("TOKEN=hunter2")
    text = (await Chat(runtime, model, Path.home()).use("grep", pattern="TOKEN")).text
    assert "public" in text and "hunter2" not in text


async def test_a_misspelt_enabled_tool_is_an_error(chat, configure):
    configure('enable_tools = ["shell"]')
    assert "'shell' is not a tool" in (await chat.ask()).text


async def test_only_enabled_tools_are_offered(chat, model, configure):
    configure('enable_tools = ["grep", "read_file"]\nbypass_permission = true')
    await chat.ask()
    assert {t["function"]["name"] for t in model.requests[-1]["tools"]} == {"grep", "read_file"}


async def test_neighbouring_reads_overlap_and_all_else_keeps_its_order(chat, model, project):
    (project / "a").write_text("old")
    search = "grep", {"pattern": "old"}
    change = "bash", {"command": "echo new > a"}
    model.will(Reply(calls=[search, search, read("../b"), read("a"), change, read("a")]))
    await chat.ask()
    changes = [e.status for e in chat.events if isinstance(e, ToolChanged) and not e.is_new]
    assert [status == "in-progress" for status in changes] == [
        *(True, True, False, False),
        *(True, False) * 4,
    ]
    assert [result.split()[-1] for result in model.results()[3::2]] == ["old", "new"]


async def test_only_a_project_process_may_start_on_a_remote_host():
    limited = open_workspace(Scope("/ssh:host:/project", True), None).without_remote_processes()
    with pytest.raises(RuntimeError, match="locality"):
        await limited.run(["true"], {}, print)
    on_the_host = {name for name, tool in catalog().items() if tool.locality == "project-process"}
    assert on_the_host == {"bash", "grep"}
