import pytest

from magent.content.events import PlanChanged, PlanProposed
from tests.support.model import call


async def test_the_plan_appears_as_the_acp_plan_and_again_on_load(client, model, project):
    steps = [{"step": "Read", "status": "completed"}, {"step": "Fix", "status": "in_progress"}]
    model.will(call("update_plan", plan=steps))
    session = await client.new_session(project)
    await client.prompt(session, "Go.")
    await client.call("session/load", sessionId=session, cwd=str(project), mcpServers=[])
    live, loaded = client.of_kind(session, "plan")
    shown = [{"step": entry["content"], "status": entry["status"]} for entry in live["entries"]]
    assert shown == steps and loaded == live


async def test_a_bad_status_is_a_failed_result(chat):
    result = await chat.use("update_plan", plan=[{"step": "Read", "status": "done"}])
    assert result.error == "invalid_arguments" and "in_progress" in result.text


async def test_a_plan_from_an_earlier_turn_is_not_drawn_again(chat):
    await chat.use("update_plan", plan=[{"step": "Read", "status": "in_progress"}])
    await chat.ask("Something else.")
    chat.events.clear()
    await chat.reopen()
    assert chat.events and not any(isinstance(event, PlanChanged) for event in chat.events)


async def test_plan_changes_nothing_until_go_ahead(chat, model, project):
    write = call("write_file", path="a.txt", content="x", expected_revision="absent")
    model.will(write, "Write a.txt.", "Because.", write, "Built.")
    await chat.ask("/plan Add a file")
    await chat.ask("Why?")
    assert [e.text for e in chat.events if isinstance(e, PlanProposed)] == ["Write a.txt."]
    assert not (project / "a.txt").exists()
    assert (await chat.ask("/go-ahead")).text == "Built."
    assert (project / "a.txt").read_text() == "x"


async def test_go_ahead_needs_a_plan(chat, model):
    assert "/plan REQUEST" in (await chat.ask("/go-ahead")).text and not model.requests


@pytest.mark.parametrize("words", ["go ahead", "OK, go ahead.", "Looks good. Go ahead, please!"])
async def test_the_plain_words_approve_a_waiting_plan_once(chat, model, project, words):
    write = call("write_file", path="a.txt", content="x", expected_revision="absent")
    model.will("Write a.txt.", write, "Built.")
    await chat.ask("/plan Add a file")
    await chat.ask(words)
    assert (project / "a.txt").read_text() == "x"
    await chat.ask(words)
    assert model.messages("user")[-1]["content"].startswith(words)


@pytest.mark.parametrize("words", ["Don't go ahead", "go ahead?", "Go ahead and add a step", "yes"])
async def test_other_words_go_on_planning(chat, model, words):
    await chat.ask("/plan Add a file")
    await chat.ask(words)
    assert model.messages("user")[-1]["content"].startswith(words)
