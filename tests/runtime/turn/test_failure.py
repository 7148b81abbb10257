import shutil
import sqlite3

import pytest
import trio

from magent.config.errors import MagentError
from magent.content.events import ToolChanged
from tests.support.chat import Chat
from tests.support.cli import magent
from tests.support.model import Reply, call
from tests.support.waiting import until
from tests.support.wires import refused

FILTERED = Reply(finish="content_filter")


@pytest.mark.parametrize(
    ("failure", "is_kept"),
    [
        (refused("insufficient_quota", 429), True),
        (refused("Your credit balance is too low", 400), True),
        (refused("Bad key", 401), True),
        (refused("No such model", 404), True),
        (refused("Down", 500), True),
        (refused("messages.2: unexpected content", 400), False),
        (refused("Too large", 413), False),
    ],
)
async def test_a_failed_prompt_stays_unless_it_was_the_cause(
    chat, model, configure, failure, is_kept
):
    configure("max_retries = 0")
    model.will(failure)
    outcome = await chat.ask("Write the parser.")
    await chat.session.close()
    await chat.reopen()
    await chat.ask("Try again.")
    assert ("Write the parser." in str(model.messages())) == is_kept
    assert ("left out of later requests" in outcome.text) != is_kept


async def test_a_refusal_gives_its_reason_and_leaves_the_context(client, model, project):
    model.will(call("glob", pattern="*"), FILTERED)
    session = await client.new_session(project)
    assert await client.prompt(session, "Refused words.") == "refusal"
    assert "refused: content_filter" in client.said(session)
    await client.prompt(session, "Next.")
    assert [message["content"] for message in model.messages()[1:]] == ["Next."]


def test_a_refusal_fails_a_run(home, model, project):
    model.will(FILTERED)
    done = magent("run", "Do it.", cwd=project)
    assert (done.returncode, done.stdout) == (1, "") and "content_filter" in done.stderr


async def test_a_crash_is_reported_as_one(chat, model, monkeypatch):
    model.will(Reply(hang=True))
    tickets = [chat.submit(text) for text in ("Work.", "Next.", "/help")]
    await until(lambda: model.requests)
    monkeypatch.setattr("magent.runtime.session.queue.TurnQueue.steer", lambda *_: 1 / 0)
    chat.session.steer(())
    for ticket in tickets:
        outcome = await ticket.outcome
        assert (outcome.status, outcome.code) == ("failed", "crashed")
    assert (await chat.ask()).status == "completed"


async def test_nothing_succeeds_once_the_state_folder_is_deleted(chat, home, project):
    settings = (home / "config.toml").read_text()
    shutil.rmtree(home)
    home.mkdir()
    (home / "config.toml").write_text(settings)
    assert "was deleted" in (await chat.ask()).text
    with pytest.raises(MagentError, match="was deleted"):
        Chat(chat.runtime, chat.model, project)


async def test_a_locked_ledger_delays_a_turn_and_stalls_nothing_else(chat, model, project):
    model.will(call("bash", command="touch made"))
    chat.answer = None
    other = sqlite3.connect(chat.runtime.paths.ledger, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    ticket = chat.submit("Work.")
    second = Chat(chat.runtime, model, project)
    assert not await second.session.steer(())  # the loop runs, and sessions answer
    await trio.sleep(0.2)
    assert not model.requests and not ticket.outcome.settled
    other.rollback()
    await until(lambda: chat.approvals)
    other.execute("BEGIN IMMEDIATE")
    told = len(chat.events)
    chat.session.abort()
    await trio.sleep(0.2)
    assert len(chat.events) == told and not ticket.outcome.settled  # stored, and only then told
    other.close()
    assert (await ticket.outcome).status == "interrupted"
    assert isinstance(chat.events[-1], ToolChanged)
    assert chat.runtime.store.turns(chat.session.id)[0].status == "interrupted"
