import pytest

from magent.content.events import PlanProposed
from tests.support.model import call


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
