"""The checkpoint for /undo in a large git project, which is only read, beside `git status`."""

import argparse
import functools
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import trio

from bench.harness import median_ms, print_table, timed_ms
from magent.workspace.undo.checkpoints.baseline import Baseline


async def measure(project, folder, status):
    baseline = Baseline(project, Path(folder), os.environ)
    first = await timed_ms(baseline.take())
    # In alternation, so that a busy moment falls on both alike.
    rounds = [(median_ms(status, 1), await timed_ms(baseline.take())) for _ in range(9)]
    theirs, later = map(statistics.median, zip(*rounds, strict=True))
    return theirs, first, later, await timed_ms(baseline.differences())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=os.path.realpath)
    project = parser.parse_args().project
    git = ["git", "-C", project, "--no-optional-locks"]
    files = subprocess.check_output([*git, "ls-files"]).count(b"\n")
    status = functools.partial(subprocess.check_output, [*git, "status", "--porcelain"])
    with tempfile.TemporaryDirectory() as folder:
        times = trio.run(measure, project, folder, status)
    names = (
        "`git status`",
        "A project's first checkpoint",
        "A later one",
        "Finding what changed, after the answer",
    )
    print_table([f"{files:,} files", "ms"], zip(names, times, strict=True))


if __name__ == "__main__":
    main()
