"""Emacs's CPU time to draw a long answer, and many calls, in real agent-shell on a terminal."""

import re
import sys
from pathlib import Path

from bench.harness import print_table, scratch
from bench.screen import on_a_screen
from tests.support.model import Reply

SECTION = "## Part\n\nSome *words* with `code`.\n\n- one\n- two\n\n```python\nprint(1)\n```\n\n"
ANSWER = (SECTION * 300)[:20_000]


def talk(body):
    return Reply([ANSWER[start : start + 4] for start in range(0, len(ANSWER), 4)])


def look(body):
    """The prompt is how many calls to make, and how many to make for each remark."""
    messages = body["messages"]
    start = max(index for index, message in enumerate(messages) if message["role"] == "user")
    calls, for_each_remark = map(int, re.findall(r"\d+", messages[start]["content"])[:2])
    made = sum(message["role"] == "tool" for message in messages[start:])
    if made >= calls:
        return "Done."
    remark = "" if (made + 1) % for_each_remark else "Now I look *here*."
    return Reply(remark, [("glob", {"pattern": f"{len(messages)}.py"})])


def row(name, script, prompt, turns=1, unjoined=False):
    driver = Path(__file__).with_name("magent-bench-drawing.el")
    form = f'(magent-bench-drawing "{prompt}" {turns} {"t" if unjoined else "nil"})'
    with scratch(script, "generate_titles = false\nmax_sampling_requests = 100_000") as places:
        times = on_a_screen(driver, form, *places, HOME=str(places[0]))
    used, pauses, busiest = zip(*times, strict=True)
    return name, sum(used), used[0], used[-1], max(pauses), max(busiest)


def rows(calls):
    yield row("A 20 KB answer", talk, "Talk.")
    yield row("The same, chunk by chunk", talk, "Talk.", unjoined=True)
    for count in (calls // 10, calls):
        yield row(f"{count:,} calls, with a remark for every 5", look, f"{count} 5")
        yield row(f"{count:,} calls, with no remark", look, f"{count} {count + 1}")
    yield row(f"{calls:,} calls in 10 turns", look, f"{calls // 10} 5", turns=10)


def main(calls=1000):
    header = ["Work", "CPU time, ms", "First turn", "Last turn", "Longest pause", "In CPU time"]
    print_table(header, rows(calls))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
