"""Random work in many sessions while the model, the clients, Emacs and the daemon all misbehave.

It fails unless every acknowledged item is in the ledger afterwards, every request on a live
connection was answered, and no process is left.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter

import psutil
import trio
from trio_websocket import ConnectionClosed, HandshakeError

from bench.harness import print_table, scratch
from magent.cli import daemon
from magent.config.paths import find_paths
from magent.content.messages import AssistantMessage, ToolUse
from magent.ledger.store import Store
from tests.support.acp import MAGENT, AcpError, connect
from tests.support.emacs import BATCH
from tests.support.model import Reply, call, delta, sse

PATIENCE = 90
SETTINGS = "request_timeout = 1\nmax_retries = 1\nbash_timeout = 3"
EMACS_LOOP = """
(let ((magent-program '({program})) (session nil))
  (while (not (file-exists-p "stop"))
    (if session
        (princ (format "%s\\n" (magent-test-prompt session "Work.")))
      (setq session (ignore-error ert-test-failed (magent-test-session))))))"""


class Model:
    def __init__(self, seed):
        self.chance = random.Random(seed)

    def __call__(self, body):
        name = f"{self.chance.randrange(10**9)}.txt"
        calls = [
            call("glob", pattern="*1.txt"),
            call("grep", pattern="x"),
            call("emacs_read", operation="list_buffers"),
            call("write_file", path=name, content="x", expected_revision="absent"),
            call("bash", command=f"echo x >{name}"),
            call("bash", command="sleep 600 & sleep 600"),
            call("spawn_agent", agent="general", prompt="Help."),
        ]
        faults = [
            Reply("Stalling", hang=True),
            Reply(raw=sse(delta(content="Cut"))),
            Reply(status=500, raw=b"Broken"),
            Reply(status=429, raw=b"Busy", headers={"retry-after": "1"}),
        ]
        time.sleep(self.chance.random() * 0.3)
        (kind,) = self.chance.choices([calls, faults, [Reply(f"Answer {name}")]], [4, 1, 4])
        return self.chance.choice(kind)


class Soak:
    def __init__(self, home, project, seed):
        self.home, self.project, self.chance = home, project, random.Random(seed)
        self.counts = Counter()
        self.acknowledged = set()  # pairs of a session and a call's id or an answer's text

    async def start_daemon(self):
        with trio.CancelScope(shield=True):
            await trio.run_process([MAGENT, "serve", "--detach"], capture_stdout=True, check=False)

    async def user(self):
        session = None
        while True:
            try:
                async with connect(self.home) as client:
                    session = await self.visit(client, session)
                self.counts["clients dropped"] += 1
            except* (OSError, ConnectionClosed, HandshakeError):
                await trio.sleep(0.2)

    async def visit(self, client, session):
        """Work for a while, then leave in the middle of a turn."""
        with trio.fail_after(PATIENCE):
            if session:
                await client.call("session/resume", sessionId=session, cwd=str(self.project))
            session = session or await client.new_session(self.project)
        try:
            while self.chance.random() > 0.2:
                await self.turn(client, session)
            await client.begin_prompt(session, "Work.")
        finally:
            for update in client.updates[session]:
                if update.get("status") == "completed":
                    self.acknowledged.add((session, update["toolCallId"]))
        return session

    async def turn(self, client, session):
        with trio.fail_after(PATIENCE):
            answer = await client.begin_prompt(session, "Work.")
            if self.chance.random() < 0.2:
                await trio.sleep(self.chance.random())
                await client.cancel(session)
            try:
                ending = (await answer)["stopReason"]
            except AcpError as error:
                assert error.tag != "internal", error
                ending = "failed"
        self.counts[f"prompts answered {ending}"] += 1
        if ending == "end_turn":
            self.acknowledged.add(
                (session, "Answer " + client.said(session).split("Answer ")[-1].split()[0])
            )

    async def kill_daemons(self, every):
        while True:
            await trio.sleep(every * (0.5 + self.chance.random()))
            if server := daemon.running(find_paths(self.home)):
                os.kill(server["pid"], signal.SIGKILL)
                self.counts["daemons killed"] += 1
            await trio.sleep(0.1)
            await self.start_daemon()

    async def freeze(self, emacs, every):
        while True:
            await trio.sleep(every * self.chance.random())
            emacs.send_signal(signal.SIGSTOP)
            self.counts["times Emacs was stopped"] += 1
            try:
                await trio.sleep(min(every * self.chance.random(), 15))
            finally:
                emacs.send_signal(signal.SIGCONT)

    async def run(self, sessions, seconds):
        await self.start_daemon()
        form = EMACS_LOOP.format(program=json.dumps(MAGENT))
        command = [*BATCH, "-l", "magent-test", "--eval", form]
        with subprocess.Popen(command, cwd=self.project, stdout=subprocess.PIPE) as emacs:
            try:
                with trio.move_on_after(seconds):
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self.kill_daemons, min(seconds / 3, 30))
                        nursery.start_soon(self.freeze, emacs, min(seconds / 3, 30))
                        for _ in range(sessions):
                            nursery.start_soon(self.user)
            finally:
                (self.project / "stop").touch()
            self.counts["prompts answered to Emacs"] = len(emacs.communicate()[0].splitlines())
        assert emacs.returncode == 0, "a request from Emacs went unanswered"
        daemon.stop(find_paths(self.home))

    def lost(self):
        stored = set()
        with contextlib.closing(Store(find_paths(self.home).ledger)) as store:
            for header in store.headers():
                for item in (item for turn in store.turns(header.id) for item in turn.items):
                    if isinstance(item.body, ToolUse) and item.status == "completed":
                        stored.add((header.id, item.body.call.id))
                    elif isinstance(item.body, AssistantMessage):
                        stored.add((header.id, item.body.text))
        return self.acknowledged - stored

    def left_running(self):
        time.sleep(1)
        processes = psutil.process_iter(["cwd", "cmdline"])
        return [p.info for p in processes if (p.info["cwd"] or "").startswith(str(self.project))]

    def bugs_logged(self):
        logs = (file.read_text() for file in self.home.glob("magent.log*"))
        return [text[text.index("Traceback") :][:4000] for text in logs if "Traceback" in text]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--sessions", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with scratch(Model(arguments.seed), SETTINGS) as (home, project):
        soak = Soak(home, project, arguments.seed)
        trio.run(soak.run, arguments.sessions, arguments.seconds)
        faults = {
            "lost": soak.lost(),
            "left running": soak.left_running(),
            "bugs": soak.bugs_logged(),
        }
    rows = [*sorted(soak.counts.items()), ("items acknowledged", len(soak.acknowledged))]
    print_table(["", "Count"], [*rows, *((name, len(found)) for name, found in faults.items())])
    if any(faults.values()) or not soak.acknowledged:
        sys.exit("\n".join(str(each) for found in faults.values() for each in found) or "No work.")


if __name__ == "__main__":
    main()
