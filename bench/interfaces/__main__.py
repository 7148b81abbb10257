"""Every feature through every interface that offers it, small and large.

Each figure is the time from the user's request to its result, in ms, with first uses included.
In brackets are Emacs's longest pause, with redisplay, and the most CPU time that it used in one.
Only the terminal's figures include starting Magent.
"""

import argparse
import statistics
import subprocess
import sys
from pathlib import Path

from bench.harness import print_table
from bench.interfaces.drivers import INTERFACES
from bench.interfaces.stage import staged
from bench.interfaces.works import FEATURES
from magent.config.errors import MagentError


def cell(work, drive, arguments):
    timings = []
    for _ in range(arguments.runs):
        with staged(work, arguments.tree) as stage:
            shown, *figures = drive(stage)
            assert work.shows in shown, shown[-2000:]
            timings.append(filter(None, figures))
    ms, *pauses = (f"{statistics.median(each):,.0f}" for each in zip(*timings, strict=True))
    return f"{ms} ({'/'.join(pauses)})" if pauses else ms


def row(name, arguments, failures):
    work = FEATURES[name]()
    yield name
    for label in arguments.through:
        way = INTERFACES[label]
        try:
            yield cell(work, way.drive, arguments) if way.offers(work) else ""
        except (AssertionError, MagentError, subprocess.SubprocessError) as error:
            print(f"{name}, through {label}: {error}", file=sys.stderr)
            failures.append(name)
            yield "failed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=lambda path: Path(path).resolve(), help="a large git project")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the rows' names")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--runs", type=int, default=1, help="how many to take the median of")
    arguments, failures = parser.parse_args(), []
    names = [name for name in FEATURES if any(word in name for word in arguments.only)]
    print_table(["Work", *arguments.through], (row(name, arguments, failures) for name in names))
    sys.exit(f"Failed: {'; '.join(failures)}" if failures else None)


if __name__ == "__main__":
    main()
