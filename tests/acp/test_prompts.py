import pytest

from tests.support.acp import AcpError
from tests.support.model import Reply, call
from tests.support.waiting import until


async def test_cancel_request_ends_exactly_that_prompt(client, model, project):
    model.will(Reply(hang=True))
    session = await client.new_session(project)
    first, second = [await client.begin_prompt(session, text) for text in ("one", "two")]
    await until(lambda: model.requests)
    await client.post(method="$/cancel_request", params={"requestId": first.id})
    assert [(await answer)["stopReason"] for answer in (first, second)] == ["cancelled", "end_turn"]


async def at_a_question(client, model, project):
    client.choice = None
    model.will(call("bash", command="touch ran"))
    session = await client.new_session(project)
    answer = await client.begin_prompt(session, "Run it.")
    await until(lambda: client.asked)
    return session, answer


async def test_cancel_during_a_question_ignores_a_late_yes(client, model, project):
    session, answer = await at_a_question(client, model, project)
    await client.cancel(session)
    assert (await answer)["stopReason"] == "cancelled"
    client.updates.clear()
    await client.answer(client.asked[0], "allow_once")
    assert await client.prompt(session, "Next.") == "end_turn"
    assert not (project / "ran").exists()
    assert not client.of_kind(session, "tool_call_update")


async def test_a_rejection_followed_by_a_cancel_reaches_the_next_turn(client, model, project):
    session, answer = await at_a_question(client, model, project)
    await client.answer(client.asked[0], "reject_once")
    await client.cancel(session)
    await answer
    await client.prompt(session, "Something else.")
    assert "rejected" in model.results()[0]


async def test_many_chunks_become_few_updates(client, model, project):
    model.will(Reply(["word "] * 5000))
    session = await client.new_session(project)
    await client.prompt(session, "Talk.")
    assert client.said(session) == "word " * 5000
    assert len(client.of_kind(session, "agent_message_chunk")) < 100


async def test_a_huge_result_is_shown_cut(client, model, project):
    model.will(call("bash", command="head -c 500000 /dev/zero | tr '\\0' x"))
    session = await client.new_session(project)
    await client.prompt(session, "Print.")
    assert "x" * 100 in str(client.of_kind(session, "tool_call_update")[-1])
    assert max(len(str(update)) for update in client.updates[session]) < 6000


async def test_a_huge_attachment_gets_a_readable_error(client, project):
    session = await client.new_session(project)
    attachment = {"type": "resource", "resource": {"uri": "file:///a", "text": "x" * 20 * 2**20}}
    with pytest.raises(AcpError, match="20 MB, and the limit is 16 MB"):
        await client.prompt(session, [attachment])
    assert await client.prompt(session, "Still there?") == "end_turn"


async def test_a_slash_command_takes_every_line_and_an_unknown_one_is_a_prompt(
    client, model, project
):
    session = await client.new_session(project)
    await client.prompt(session, "/help")
    assert "`/explain`" in client.said(session) and not model.requests
    await client.prompt(session, "/explain this\nand that")
    assert model.messages("user")[-1]["content"].endswith("this\nand that")
    await client.prompt(session, "/usr/bin is full")
    assert model.messages("user")[-1]["content"] == "/usr/bin is full"
