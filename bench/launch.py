"""Where the time to launch goes: a fresh Python imports each stage, with those before it."""

import statistics
import subprocess
import sys

from bench.harness import median_ms, print_table

ROUNDS = 21
STAGES = {
    "Python, set up as the `magent` command does": (
        "import os, sys; sys.modules['httpx._main'] = None"
    ),
    "Trio": "import trio",
    "httpx, trio-websocket, msgspec and SQLite": (
        "import httpx, httpcore, trio_websocket, msgspec, sqlite3"
    ),
    "Magent's modules": "import magent.cli.main, magent.api.hosting",
}


def time_up_to(count):
    program = "\n".join([*list(STAGES.values())[:count], "os._exit(0)"])
    return median_ms(lambda: subprocess.run([sys.executable, "-c", program], check=True), 1)


def main():
    # In alternation, so that a busy moment falls on all alike.
    rounds = [[time_up_to(n + 1) for n in range(len(STAGES))] for _ in range(ROUNDS)]
    totals = map(statistics.median, zip(*rounds, strict=True))
    print_table(["Up to", "ms"], zip(STAGES, totals, strict=True))


if __name__ == "__main__":
    main()
