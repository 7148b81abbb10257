"""The daemon's peak memory while a command prints 1 GB."""

import contextlib

import psutil
import trio

from bench.harness import print_table, scratch, with_longest_pause
from tests.support.daemon import Daemon
from tests.support.model import Reply, call

GIGABYTE = 2**30
FLOODS = {
    "text": f"head -c {GIGABYTE} /dev/zero | tr '\\0' y | fold -w 100",
    "NUL bytes, with no line break": f"head -c {GIGABYTE} /dev/zero",
}


def script(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return Reply("Cut." if "characters left out" in last["content"] else "Whole.")
    return call("bash", command=next(v for k, v in FLOODS.items() if k in str(last["content"])))


async def flood(home, project, name):
    daemon, peak = Daemon(home), 0

    async def watch(process):
        nonlocal peak
        while True:
            peak = max(peak, process.memory_info().rss)
            await trio.sleep(0.01)

    with contextlib.ExitStack() as stack:
        stack.callback(daemon.kill)
        async with daemon.connect() as client, trio.open_nursery() as nursery:
            session = await client.new_session(project)
            nursery.start_soon(watch, psutil.Process(daemon.process.pid))
            ms, _ = await with_longest_pause(lambda: client.prompt(session, name))
            nursery.cancel_scope.cancel()
    assert client.said(session) == "Cut."
    return name, peak / 2**20, ms


def main():
    with scratch(script, "generate_titles = false") as (home, project):
        rows = (trio.run(flood, home, project, name) for name in FLOODS)
        print_table(["1 GB of", "Peak memory, MB", "ms"], rows)


if __name__ == "__main__":
    main()
