"""The list of sessions in a real Emacs with redisplay, among many stored and many live ones."""

import contextlib
import sys
import time
from pathlib import Path

import trio

from bench.harness import print_table, scratch
from bench.ledger import add_session
from bench.screen import on_a_screen
from magent.config.paths import find_paths
from magent.ledger.store import Store
from tests.support.daemon import Daemon
from tests.support.model import call


def script(body):
    """Each session thinks for two seconds and runs a command for two, so its row keeps changing."""
    time.sleep(2)
    return call("bash", command=f"sleep 2.{len(body['messages']):03}")


async def measure(home, project, live, shown):
    driver = Path(__file__).with_name("magent-bench-fleet.el")
    async with Daemon(home).connect() as client:
        for number in range(live):
            await client.begin_prompt(await client.new_session(project), f"Task {number}")
        form = f"(magent-bench-fleet {live} {shown})"
        return await trio.to_thread.run_sync(on_a_screen, driver, form, home, project)


def main(stored=10_000, live=50):
    with scratch(script, "generate_titles = false\nbypass_permission = true") as (home, project):
        with contextlib.closing(Store(find_paths(home).ledger)) as store:
            for _ in range(stored):
                add_session(store, project, 1)
        figures = trio.run(measure, home, project, live, min(100, stored + live))
    print_table(
        ["Sessions", "First open, ms", "Median", "Longest pause", "In CPU time", "Redraws"],
        [(f"{stored:,} stored, {live} live", *figures)],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
