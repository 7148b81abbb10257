import contextlib
import sqlite3
import threading

import pytest
import trio
import trio.testing

from actors.mailbox import ActorDead
from magent.config.errors import MagentError
from magent.content.blocks import Text
from magent.runtime.changes.recording import Recordings
from tests.support.chat import Chat
from tests.support.model import Reply, call
from tests.support.waiting import until


async def test_prompts_run_in_order_and_see_those_before(chat, model):
    model.script = lambda body: f"after {len(body['messages']) // 2}"
    tickets = [chat.submit(f"prompt {n}") for n in range(3)]
    assert [(await ticket.outcome).text for ticket in tickets] == ["after 1", "after 2", "after 3"]


async def test_a_stalled_session_does_not_hold_up_another(chat, model, project):
    model.will(Reply(hang=True))
    stalled = chat.submit("wait")
    await until(lambda: model.requests)
    assert (await Chat(chat.runtime, model, project).ask()).status == "completed"
    assert not stalled.outcome.settled


async def test_aborting_one_submission_leaves_the_rest_of_the_queue(chat, model):
    model.will(Reply(hang=True))
    running, unwanted, wanted = (chat.submit(text) for text in ("running", "unwanted", "wanted"))
    await until(lambda: model.requests)
    chat.session.abort(unwanted.id)
    assert (await unwanted.outcome).status == "dropped"
    chat.session.abort(running.id)
    assert [(await t.outcome).status for t in (running, wanted)] == ["interrupted", "completed"]
    assert b"unwanted" not in model.bodies[-1]


async def test_a_session_abort_ends_the_whole_queue(chat, model):
    model.will(Reply(hang=True))
    tickets = [chat.submit("one"), chat.submit("two")]
    await until(lambda: model.requests)
    chat.session.abort()
    assert [(await ticket.outcome).status for ticket in tickets] == ["interrupted", "dropped"]


async def test_a_crashed_session_restarts_from_the_ledger(chat, model):
    await chat.ask("Remember 42.")
    with pytest.raises(ActorDead):
        await chat.session.ask("no such question")
    assert (await chat.ask()).status == "completed"
    assert model.messages("user")[0]["content"] == "Remember 42."


async def test_a_session_that_keeps_crashing_is_closed_alone(chat, model, project):
    neighbour = Chat(chat.runtime, model, project)
    for _ in range(4):
        with pytest.raises(ActorDead):
            await chat.session.ask("no such question")
    await chat.session.closed.wait()
    assert (await neighbour.ask()).status == "completed"


@pytest.mark.parametrize("reply", [call("glob", pattern="*"), Reply("Too early.")])
async def test_steering_reaches_the_next_sample(chat, model, reply):
    assert not await chat.session.steer((Text("Nobody listens."),))
    reply.gate = threading.Event()
    model.will(reply, "Steered.")
    ticket = chat.submit("Start.")
    await until(lambda: model.requests)
    assert await chat.session.steer((Text("Use tabs."),))
    reply.gate.set()
    assert (await ticket.outcome).text == "Steered."
    assert model.messages()[-1] == {"role": "user", "content": "Use tabs."}


async def test_the_tree_shows_a_call_under_its_turn_and_session(chat, model):
    chat.answer = None
    model.will(call("bash", command="make"))
    chat.submit("Build.")
    await until(lambda: chat.approvals)
    (session,) = chat.runtime.tree()
    (turn,) = session.children
    assert (session.name, turn.name) == (f"session {chat.session.id}", "turn 1")
    assert [tool.name for tool in turn.children] == ["tool make"]


async def test_the_history_is_the_same_from_memory_as_from_the_ledger(chat, model):
    for text in ("one", "two", "/undo", "three", "/help", "/compact", "four", "/undo", "/redo"):
        await chat.ask(text)
    await chat.ask("last")
    from_memory = model.messages()
    await chat.ask("/undo")
    await chat.session.close()
    await chat.reopen()
    await chat.ask("last")
    assert model.messages() == from_memory


async def test_a_childs_session_is_written_only_through_its_parent(chat, model):
    model.will(
        Reply(calls=[("spawn_agent", {"agent": "general", "prompt": "Go"}), ("wait_agent", {})])
    )
    await chat.ask()
    (child,) = chat.runtime.store.children(chat.session.id)
    with pytest.raises(MagentError, match="child agent's"):
        await chat.reopen(child.id)


async def test_an_aborted_childs_turn_reaches_the_file_without_another_write(chat, model):
    model.script = lambda body: (
        Reply(hang=True) if "Linger" in str(body["messages"][1]) else "Done."
    )
    model.will(call("spawn_agent", agent="general", prompt="Linger."))
    ticket = chat.submit("Delegate.")
    await ticket.outcome
    await until(lambda: len(model.requests) == 3)
    (child,) = chat.runtime.store.children(chat.session.id)
    chat.session.abort(ticket.id)
    with contextlib.closing(sqlite3.connect(chat.runtime.paths.ledger)) as other:
        sql = "SELECT 1 FROM journal WHERE thread_id = ? AND type = 'turn-interrupted'"
        await until(lambda: other.execute(sql, (child.id,)).fetchall())


async def test_steering_is_refused_by_a_turn_that_will_never_sample(chat, monkeypatch):
    await chat.ask("Hello.")
    recording = trio.Event()
    monkeypatch.setattr(Recordings, "finished", lambda _: recording.wait())
    ticket = chat.submit("/undo")
    await trio.testing.wait_all_tasks_blocked(0.2)
    assert not await chat.session.steer((Text("Also this."),))
    recording.set()
    await ticket.outcome
