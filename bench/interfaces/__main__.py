"""Every feature through every interface that offers it, small and large.

Each figure is the time from the user's request to its result, in ms, with first uses included.
In brackets is Emacs's longest pause. Only the terminal's figures include starting Magent.
"""

import argparse
import statistics
from pathlib import Path

from bench.harness import print_table
from bench.interfaces.drivers import INTERFACES
from bench.interfaces.stage import staged
from bench.interfaces.works import FEATURES


def cell(work, drive, arguments):
    timings = []
    for _ in range(arguments.runs):
        with staged(work, arguments.tree) as stage:
            timings.append(timing := drive(stage))
            assert work.shows in timing.shown, timing.shown[-2000:]
    ms = statistics.median(timing.ms for timing in timings)
    pauses = [timing.pause for timing in timings if timing.pause]
    return f"{ms:,.0f} ({statistics.median(pauses):,.0f})" if pauses else f"{ms:,.0f}"


def rows(arguments):
    for name, make in FEATURES.items():
        if any(word in name for word in arguments.only):
            work = make()
            ways = INTERFACES.values()
            yield name, *(cell(work, w.drive, arguments) if w.offers(work) else "" for w in ways)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=lambda path: Path(path).resolve(), help="a large git project")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the rows' names")
    parser.add_argument("--runs", type=int, default=1, help="how many to take the median of")
    print_table(["Work", *INTERFACES], rows(parser.parse_args()))


if __name__ == "__main__":
    main()
