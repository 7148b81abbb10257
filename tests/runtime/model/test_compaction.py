import json
import random

import pytest

from magent.content.events import TextDelta
from tests.support.model import Reply, call
from tests.support.waiting import until
from tests.support.wires import provider, refused

SUMMARY = "The work so far, in short."


def is_summary_request(body):
    return "<transcript>" in str(body["messages"][-1])


class Strict:
    """A server with a window. It counts tokens less kindly than Magent estimates them."""

    def __init__(self, chat, configure):
        self.chat, self.configure = chat, configure
        self.act = lambda body: Reply("Done.")
        self.summarise = lambda body: Reply(SUMMARY)
        self.refused = self.summaries = 0
        chat.model.script = self.answer

    async def open(self, window, told=True):
        self.window = window
        facts = {"context_window": window} if told else {}
        self.configure(provider("openai-chat", self.chat.model.url, "small", **facts))
        await self.chat.ask("/model small/a")

    def answer(self, body):
        tokens = int(len(json.dumps(body, separators=(",", ":"))) / 3.3)
        if tokens > self.window:
            self.refused += 1
            return refused(f"This model's maximum context length is {self.window} tokens.")
        self.summaries += is_summary_request(body)
        reply = (self.summarise if is_summary_request(body) else self.act)(body)
        reply.usage = {"prompt_tokens": tokens, "completion_tokens": 20}
        return reply


@pytest.fixture
async def server(chat, configure, project):
    for size in (1, 3, 7):
        (project / f"{size}.txt").write_text(
            "a line of the file, forty-nine characters in all\n" * 20 * size
        )
    configure("clear_stale_results = false")
    return Strict(chat, configure)


def read(size, line=1):
    return "read_file", {"path": f"{size}.txt", "source": "disk", "start_line": line}


async def test_compact_replaces_the_history_and_keeps_the_transcript(chat, model):
    model.will(call("glob", pattern="*"), "First answer.", SUMMARY)
    await chat.ask("First request.")
    assert (await chat.ask("/compact Mind the tests.")).text.startswith("Compacted")
    asked = model.requests[-1]
    assert "tools" not in asked and "summary" in asked["messages"][0]["content"]
    assert all(words in str(asked) for words in ("First request.", "glob", "Mind the tests."))
    assert not any(SUMMARY in e.text for e in chat.events if isinstance(e, TextDelta))
    await chat.session.close()
    chat.events.clear()
    await chat.reopen()
    assert any(e.text == "First answer." for e in chat.events if isinstance(e, TextDelta))
    await chat.ask("Second request.")
    summary, prompt = model.messages()[1:]
    assert SUMMARY in summary["content"] and prompt["content"].startswith("Second request.")


async def test_an_empty_session_has_nothing_to_compact(chat, model):
    assert "nothing to compact" in (await chat.ask("/compact")).text and not model.requests


@pytest.mark.parametrize(
    "failure", [refused("No."), Reply(reasoning="Only this."), Reply("Half", finish="length")]
)
async def test_a_failed_compaction_changes_nothing(chat, model, failure):
    model.will("Answer.", failure)
    await chat.ask("Request.")
    assert "context is unchanged" in (await chat.ask("/compact")).text
    await chat.ask()
    assert model.bodies[-1].startswith(model.bodies[0][:-2]) and len(model.messages()) == 4


async def test_a_cancelled_compaction_changes_nothing(chat, model):
    model.will("Answer.", Reply("Half", hang=True))
    await chat.ask("Request.")
    ticket = chat.submit("/compact")
    await until(lambda: len(model.requests) == 2)
    chat.session.abort()
    await ticket.outcome
    await chat.ask()
    assert [message["role"] for message in model.messages()[1:]] == ["user", "assistant", "user"]


@pytest.mark.parametrize("told", [True, False])
async def test_three_hundred_turns_fit_a_window_of_16k(chat, model, server, told):
    await server.open(16_000, told)
    chance, rounds = random.Random(3), []

    def act(body):
        assert f"Request {number}." in str(body)
        return (
            Reply("Reading.", rounds.pop()) if rounds else Reply("Words. " * chance.randint(1, 80))
        )

    server.act = act
    for number in range(300):
        for line in range(1, 1 + chance.choice([0, 0, 1, 1, 3])):
            rounds.append(
                [read(size, line) for size in chance.sample([1, 3, 7], chance.randint(1, 2))]
            )
        outcome = await chat.ask(f"Request {number}.")
        assert outcome.status == "completed", (number, outcome)
        model.requests.clear()
        model.bodies.clear()
    assert 20 < server.summaries < 150
    assert server.refused <= (3 if told else 2 * server.summaries)


async def test_compaction_shrinks_its_own_input_until_it_fits(chat, model, server):
    await server.open(10**6, told=False)
    for line in range(1, 9):
        model.will(Reply(calls=[read(7, line)]))
        await chat.ask(f"Request {line}.")
    server.window = 7000
    assert (await chat.ask("The last request.")).status == "completed"
    asked = [str(body) for body in model.requests if is_summary_request(body)]
    assert len(asked[0]) > len(asked[-1]) and server.refused >= 2
    assert any(all(f"Request {n}." in text for n in range(1, 6)) for text in asked[1:])


async def test_if_compaction_fails_the_user_is_told_and_nothing_changes(chat, model, server):
    await server.open(10**6, told=False)
    model.will(Reply(calls=[read(7)]))
    await chat.ask("Request.")
    before = model.bodies[-1]
    server.window = 10
    outcome = await chat.ask()
    assert outcome.code == "overflow" and "context is unchanged" in outcome.text
    server.window = 10**6
    await chat.ask()
    assert model.bodies[-1].startswith(before[:-2]) and server.refused < 8


@pytest.mark.parametrize("told", [True, False])
async def test_what_cannot_fit_is_named_without_a_loop(chat, model, server, project, told):
    await server.open(8000, told)
    await chat.ask("Words. " * 100)
    (project / "AGENTS.md").write_text("A rule of this project.\n" * 1700)
    outcome = await chat.ask()
    assert outcome.code == "overflow" and "AGENTS.md" in outcome.text
    assert len(model.requests) <= 4


async def test_a_nearly_full_window_is_not_compacted_for_nothing(chat, model, server, project):
    await server.open(40_000)
    (project / "AGENTS.md").write_text("A rule of this project.\n" * 2000)
    for _ in range(5):
        assert (await chat.ask()).status == "completed"
        model.will(Reply("Done.", usage={"prompt_tokens": 35_000, "completion_tokens": 5}))
    assert not any(map(is_summary_request, model.requests))


async def test_one_turn_of_forty_calls_is_cut_between_whole_groups(chat, model, server):
    await server.open(16_000)
    rounds = [[read(3, line), read(1, line)] for line in range(1, 21)]
    server.act = lambda body: Reply(calls=rounds.pop()) if rounds else Reply("All read.")
    assert (await chat.ask("The user's own words.")).text == "All read."
    assert server.summaries >= 2 and not server.refused
    turns = [body["messages"] for body in model.requests if not is_summary_request(body)]
    assert all(messages[-1]["role"] == "tool" for messages in turns[1:])
    assert SUMMARY in turns[-1][1]["content"]
    assert turns[-1][2]["content"].startswith("The user's own words.")


async def test_a_failed_early_compaction_is_not_repeated_and_the_turn_goes_on(chat, model, server):
    await server.open(16_000)
    server.summarise = lambda body: refused("No summaries.")
    full = {"prompt_tokens": 15_000, "completion_tokens": 5}
    model.will(Reply(calls=[read(7)]), Reply("Read.", usage=full))
    await chat.ask()
    model.will(server.answer, Reply(calls=[read(1)], usage=full))
    assert (await chat.ask()).status == "completed"
    assert server.summaries == 1 and "No summaries." in chat.notices[-1]


async def test_a_prompt_too_long_for_the_window_does_not_spoil_the_session(chat, server):
    await server.open(16_000, told=False)
    await chat.ask("Words. " * 200)
    assert "your prompt" in (await chat.ask("Words. " * 20_000)).text
    assert (await chat.ask()).status == "completed"


async def test_automatic_compaction_can_be_turned_off(chat, configure, server):
    configure("auto_compact = false")
    await server.open(10)
    assert "/compact" in (await chat.ask()).text and server.refused == 1
