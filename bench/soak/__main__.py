"""Random work in many sessions while the model, the clients, Emacs and the daemon all misbehave.

Users prompt, answer questions, undo, review and start background tasks. It fails unless every
acknowledged item is in the ledger afterwards, every request on a live connection was answered, no
written file was destroyed, memory and disk stayed in bounds, and no process or worktree is left.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import trio

from bench.harness import commit_all, print_table, scratch
from bench.soak import checks
from bench.soak.model import IN_EMACS, Model
from bench.soak.user import PATIENCE, Record, User
from magent.cli import daemon
from magent.config.paths import find_paths
from tests.support.acp import MAGENT, connect
from tests.support.driven_emacs import lisp
from tests.support.emacs import BATCH

KINDS_OF_WORK = ("prompts", "/undo", "review, list", "tasks", "questions answered")
SETTINGS = "request_timeout = 1\nmax_retries = 1\nbash_timeout = 3"


class Soak:
    def __init__(self, home, project, seed):
        self.home, self.project, self.chance = home, project, random.Random(seed)
        self.record, self.peak_memory, self.emacs_failed = Record(), 0, False

    async def start_daemon(self):
        with trio.CancelScope(shield=True):
            await trio.run_process([MAGENT, "serve", "--detach"], capture_stdout=True, check=False)

    async def kill_daemons(self, every):
        while True:
            await trio.sleep(every * (0.5 + self.chance.random()))
            if server := daemon.running(find_paths(self.home)):
                os.kill(server["pid"], signal.SIGKILL)
                self.record.counts["daemons killed"] += 1
            await trio.sleep(0.1)
            await self.start_daemon()

    async def weigh_daemons(self):
        while True:
            with contextlib.suppress(psutil.NoSuchProcess):
                if server := daemon.running(find_paths(self.home)):
                    held = psutil.Process(server["pid"]).memory_info().rss
                    self.peak_memory = max(self.peak_memory, held)
            await trio.sleep(0.5)

    async def freeze(self, emacs, every):
        while True:
            await trio.sleep(every * self.chance.random())
            emacs.send_signal(signal.SIGSTOP)
            self.record.counts["times Emacs was stopped"] += 1
            try:
                await trio.sleep(min(every * self.chance.random(), 15))
            finally:
                emacs.send_signal(signal.SIGCONT)

    async def run(self, sessions, seconds):
        await self.start_daemon()
        stop = self.home / "stop"
        form = f"""(progn (setq magent-program '({lisp(MAGENT)}))
                          (magent-soak-run {lisp(IN_EMACS)} {lisp(stop)} {PATIENCE}))"""
        command = [*BATCH, "-l", Path(__file__).with_name("magent-soak.el"), "--eval", form]
        with (
            open(turns := self.home / "emacs-turns", "w") as output,
            subprocess.Popen(command, cwd=self.project, stdout=output) as emacs,
        ):
            try:
                with trio.move_on_after(seconds):
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self.weigh_daemons)
                        nursery.start_soon(self.kill_daemons, min(seconds / 3, 30))
                        nursery.start_soon(self.freeze, emacs, min(seconds / 3, 30))
                        for _ in range(sessions):
                            nursery.start_soon(self.new_user().run)
                await self.start_daemon()  # the time may have run out just after a kill
            finally:
                stop.touch()
        self.emacs_failed = emacs.returncode != 0
        self.count_emacs(map(json.loads, turns.read_text().splitlines()))
        await self.discard_tasks()
        daemon.stop(find_paths(self.home))

    def new_user(self):
        return User(self.home, self.project, self.chance, self.record)

    def count_emacs(self, turns):
        for session, ending, replies in turns:
            self.record.counts["prompts from Emacs"] += 1
            self.record.counts["questions answered"] += len(replies)
            if ending == "end_turn":
                self.record.acknowledged |= {(session, reply) for reply in replies}

    async def discard_tasks(self):
        """Those that a dropped client or a killed daemon left, in whatever state."""
        async with connect(self.home) as client:
            for worktree in list(self.project.glob(".git/magent/worktrees/*")):
                for method in ("board/interrupt", "task/discard"):
                    request = client.call(f"_magent/{method}", sessionId=worktree.name)
                    await self.new_user().outcome(f"at the end, {method}", request)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--sessions", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with scratch(Model(arguments.seed), SETTINGS) as (home, project):
        (project / "shared.txt").write_text("The user's line\n")
        commit_all(project)
        soak, git_before = Soak(home, project, arguments.seed), checks.git_state(project)
        trio.run(soak.run, arguments.sessions, arguments.seconds)
        record, items, disk = (
            soak.record,
            checks.stored_items(home),
            checks.disk_used(home, project),
        )
        faults = {
            "lost": checks.lost(record.acknowledged, items),
            "unanswered": ["A request from Emacs."] if soak.emacs_failed else [],
            "destroyed": checks.destroyed(items, home, project),
            "changed in git": git_before ^ checks.git_state(project),
            "over the memory bound": checks.too_much_memory(soak.peak_memory, arguments.sessions),
            "over the disk bound": checks.too_much_disk(disk, items),
            "left running": checks.left_running(project),
            "never tried": [kind for kind in KINDS_OF_WORK if not record.counts[kind]],
            "bugs": checks.bugs_logged(home)
            + [name for name in record.counts if name.endswith(": internal")],
        }
    figures = {
        "items acknowledged": len(record.acknowledged),
        "items stored": len(items),
        "the daemon's most memory, MB": soak.peak_memory / checks.MB,
        "disk, MB": disk / checks.MB,
    } | {name: len(found) for name, found in faults.items()}
    print_table(["", "Count"], [*sorted(record.counts.items()), *figures.items()])
    if any(faults.values()):
        sys.exit("\n".join(str(each) for found in faults.values() for each in found))


if __name__ == "__main__":
    main()
