import json

import pytest

from magent.content.events import ReasoningDelta, TextDelta
from tests.support.model import Reply, call, delta, sse
from tests.support.waiting import pid_in, until


async def test_the_result_is_the_final_message_without_commentary(chat, model):
    model.will(Reply("Let me look.", [("glob", {"pattern": "*"})]), "It is empty.")
    assert (await chat.ask()).text == "It is empty."


async def test_an_empty_reply_fails_the_turn_and_is_not_retried(chat, model):
    model.will(Reply(reasoning="Reasoning is not an answer."))
    outcome = await chat.ask("first")
    assert (outcome.status, outcome.code, len(model.requests)) == ("failed", "empty-completion", 1)


async def test_a_cancelled_batch_has_one_honest_result_for_each_call(chat, model, project):
    commands = ["echo one", "echo so far; echo $$ >pid; sleep 60", "touch third"]
    model.will(Reply(calls=[("bash", {"command": command}) for command in commands]))
    ticket = chat.submit("Run three.")
    await pid_in(project / "pid")
    chat.session.abort()
    assert (await ticket.outcome).status == "interrupted"
    assert (await chat.ask()).status == "completed"
    first, second, third = model.results()
    assert first == "one\n"
    assert "may have had effects" in second and "so far" in second
    assert "Not run" in third
    assert not (project / "third").exists()


async def test_nothing_empty_is_ever_sent(chat, model):
    model.will(Reply(reasoning="Hmm", hang=True))
    ticket = chat.submit("cancelled")
    await until(lambda: any(isinstance(event, ReasoningDelta) for event in chat.events))
    chat.session.abort()
    await ticket.outcome
    model.will(Reply(""), call("bash", command="true"))
    await chat.ask("fails")
    assert (await chat.ask("works")).status == "completed"
    assert model.results() == ["(no output)"]
    assert len(model.messages("assistant")) == 1
    assert "fails" in json.dumps(model.messages("user"))


async def test_an_interrupted_turn_is_remembered_with_its_partial_text(chat, model):
    model.will(Reply("I was saying", hang=True))
    ticket = chat.submit("Talk.")
    await until(lambda: any(isinstance(event, TextDelta) for event in chat.events))
    chat.session.abort()
    await ticket.outcome
    await until(model.hung_up.is_set)
    await chat.ask("And?")
    assert model.messages("assistant")[0]["content"] == "I was saying"
    assert "interrupted" in model.messages("user")[1]["content"]


async def test_lone_surrogates_and_raw_file_names_become_valid_text(chat, model, project):
    (project / "caf\udce9.txt").touch()
    model.will(Reply("half \ud83d", [("glob", {"pattern": "*", "reason": "\ud83d"})]), "\ud83d")
    assert (await chat.ask()).text == "\ufffd"
    assert "caf\ufffd.txt" in model.results()[0]
    assert (await chat.ask()).status == "completed"


@pytest.mark.parametrize("finish", ["length", "stop"])
async def test_cut_off_arguments_never_run_and_end_the_turn(chat, model, project, finish):
    cut = '{"path":"a.py","expected_revision":"absent","content":"def f('
    model.script = lambda body: Reply(calls=[("write_file", cut)], finish=finish)
    outcome = await chat.ask()
    assert (outcome.code, len(model.requests)) == ("cut-off", 3)
    assert "cut off" in model.results()[0]
    assert model.messages("assistant")[0]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert not (project / "a.py").exists()


@pytest.mark.parametrize(
    ("ending", "words"), [([{"error": {"message": "busy"}}], "busy"), ([], "ended before")]
)
async def test_a_failed_stream_runs_nothing_and_leaves_no_text(chat, model, project, ending, words):
    function = {"name": "bash", "arguments": '{"command": "touch ran"}'}
    chunks = delta(content="half", tool_calls=[{"index": 0, "id": "a", "function": function}])
    model.script = lambda body: Reply(raw=sse(chunks, *ending), headers={"x-should-retry": "false"})
    outcome = await chat.ask()
    assert outcome.status == "failed" and words in outcome.text
    model.will("Fine.")
    await chat.ask()
    assert model.messages("assistant") == []
    assert not (project / "ran").exists()
