"""The promise: what a client was told is done is never lost, and no tool runs twice."""

import itertools
import json
import random
import subprocess
import sys

import psutil
import pytest
import trio

from magent.content.events import ToolChanged
from magent.ledger.thread import Thread
from magent.ledger.views import replay
from tests.support.chat import Chat
from tests.support.model import Reply, call
from tests.support.waiting import until

# `magent acp`, killed just before or just after the nth write of its ledger.
DYING = """
import os, sys
from magent.cli.main import main
from magent.ledger.store import Store
countdown, save = int(sys.argv.pop()), Store.save
def step():
    global countdown
    if (countdown := countdown - 1) < 0:
        os.kill(os.getpid(), 9)
Store.save = lambda *arguments: (step(), save(*arguments), step())
main()
"""


def two_calls_then_an_answer(body):
    if body["messages"][-1]["content"] != "Work.":
        return "Done."
    return Reply("On it.", [("bash", {"command": f"echo {name} >>runs"}) for name in "ab"])


def drive_until_killed(project, countdown):
    """The session's id, the calls that the client saw complete, and whether the turn ended."""
    session, completed, pipe = None, set(), subprocess.PIPE
    command = [sys.executable, "-c", DYING, "acp", str(countdown)]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as agent:

        def post(**message):
            agent.stdin.write(json.dumps(message).encode() + b"\n")

        post(id=1, method="session/new", params={"cwd": str(project)})
        for message in map(json.loads, agent.stdout):
            update = message.get("params", {}).get("update", {})
            if update.get("status") == "completed":
                completed.add(update["toolCallId"])
            elif message.get("method") == "session/request_permission":
                choice = {"outcome": "selected", "optionId": "allow_once"}
                post(id=message["id"], result={"outcome": choice})
            elif message.get("id") == 1:
                session = message["result"]["sessionId"]
                prompt = [{"type": "text", "text": "Work."}]
                post(id=2, method="session/prompt", params={"sessionId": session, "prompt": prompt})
            elif message.get("id") == 2:
                return session, completed, True
    return session, completed, False


@pytest.mark.timeout(400)
async def test_a_kill_at_each_ledger_write_keeps_the_promise(chat, model, project):
    model.script = two_calls_then_an_answer
    runs = project / "runs"
    for countdown in itertools.count():
        runs.write_text("")
        session, completed, answered = drive_until_killed(project, countdown)
        if not session:
            continue
        await chat.reopen(session)
        events = replay(Thread.load(chat.runtime.store, session))
        calls = [event for event in events if isinstance(event, ToolChanged)]
        assert completed <= {call.use.call.id for call in calls if call.status == "completed"}
        assert (await chat.ask("And now?")).status == "completed"  # the mock checks the history
        ran = runs.read_text().split()
        assert ran in ([], ["a"], ["a", "b"])
        assert not any("Not run" in result for result in model.results()[: len(ran)])
        assert len(model.results()) >= len(ran)
        if answered:
            assert model.messages("assistant")[-1]["content"] == "Done."
            break
    assert countdown > 16


class AbortAtStep(trio.abc.Instrument):
    """Counts the steps of the tasks under one session, and aborts it before the nth."""

    def __init__(self, chat, countdown):
        self.chat, self.countdown = chat, countdown

    def before_task_step(self, task):
        while task and task.name != f"session {self.chat.session.id}":
            task = task.parent_nursery and task.parent_nursery.parent_task
        if task:
            self.countdown -= 1
            if self.countdown == 0:
                self.chat.session.abort()


@pytest.mark.timeout(400)
async def test_an_abort_at_each_checkpoint_settles_once_and_spares_neighbours(
    chat, model, project, monkeypatch
):
    monkeypatch.setattr(trio._core._run, "_ALLOW_DETERMINISTIC_SCHEDULING", True)
    monkeypatch.setattr(trio._core._run, "_r", random.Random(7))
    work = call("bash", command="echo ran")
    model.script = lambda body: work if body["messages"][-1]["content"] == "Work." else "Done."
    endings = set()
    for countdown in itertools.count(2):
        victim, neighbour = (Chat(chat.runtime, model, project) for _ in range(2))
        trio.lowlevel.add_instrument(instrument := AbortAtStep(victim, countdown))
        ticket, beside = victim.submit("Work."), neighbour.submit("Hello.")
        outcome = await ticket.outcome
        trio.lowlevel.remove_instrument(instrument)
        endings.add(outcome.status)
        journal = [entry.type for entry in chat.runtime.store.journal(victim.session.id)]
        assert [kind for kind in journal if kind.startswith("turn-")][2:] in (
            [f"turn-{outcome.status}"],
            [],
        )
        assert journal[-1] == f"turn-{outcome.status}"
        assert (await beside.outcome).status == "completed"
        await until(lambda: not any(node.children for node in chat.runtime.tree()))
        assert [p for p in psutil.Process().children() if "echo ran" in p.cmdline()] == []
        ran = [e.use.result.text for e in victim.events if getattr(e, "status", "") == "completed"]
        assert outcome.status != "completed" or ran == ["ran\n"]
        assert (await victim.ask("Again.")).status == "completed"
        for each in (victim, neighbour):
            await each.session.close()
        if instrument.countdown > 10:  # past the end, though the number of steps varies a little
            break
    assert endings >= {"interrupted", "completed"} and countdown > 30
