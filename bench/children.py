"""A hundred child agents at once, aborting them, and the same fan-out from the Python API."""

import resource
import statistics
import sys
import time
from pathlib import Path

import trio

from bench.harness import print_table, scratch, timed_ms
from magent.api import Magent, allow_all, open_magent
from magent.runtime.mail.questions import ListJobs
from tests.support.model import Reply, call
from tests.support.waiting import is_dead, until

MANY, CALLS, SAMPLE_SECONDS = 100, 10, 0.2


def script(body: dict) -> Reply:
    """The first prompt is `read`, `sleep`, or one of those and a number of children to do it."""
    work, *count = body["messages"][1]["content"].partition("\n")[0].split()
    results = [m["content"] for m in body["messages"] if m["role"] == "tool"]
    time.sleep(SAMPLE_SECONDS)
    if count and not results:
        spawn = ("spawn_agent", {"agent": "general", "prompt": work})
        return Reply(calls=[*[spawn] * int(count[0]), ("wait_agent", {})])
    if count:
        return Reply("Done.")
    if work == "sleep":
        return call("bash", command="echo $$ >>pids; exec sleep 600")
    if len(results) < CALLS:
        return call("read_file", path=f"{len(results)}.py", source="disk")
    return Reply(f"Read {sum('value_99' in result for result in results)}.")


async def children(magent: Magent, project: Path, count: int) -> float:
    async with magent.session(project) as session:
        took = await timed_ms(session.ask(f"read {count}"))
        jobs = [each.job for each in await magent.runtime.sessions[session.id].ask(ListJobs())]
        assert [job.result for job in jobs] == [f"Read {CALLS}."] * count, jobs[:1]
        return took


async def sessions(magent: Magent, project: Path, count: int) -> float:
    async def one() -> None:
        async with magent.session(project) as session:
            assert await session.ask("read") == f"Read {CALLS}."

    async def all_at_once() -> None:
        async with trio.open_nursery() as nursery:
            for _ in range(count):
                nursery.start_soon(one)

    return await timed_ms(all_at_once())


async def abort(magent: Magent, project: Path) -> float:
    """Until every command is dead, and every child's ending is stored and its session closed."""
    listed = project / "pids"
    listed.write_text("")
    async with magent.session(project, approve=allow_all) as session:
        submission = session.submit(f"sleep {MANY}")
        await until(lambda: len(listed.read_text().split()) == MANY)
        await trio.sleep(0.3)
        below = [each for id, each in magent.runtime.sessions.items() if id != session.id]

        async def end_all() -> None:
            submission.abort()
            await submission.outcome()
            for child in below:
                await child.closed.wait()

        took = await timed_ms(end_all())
        assert len(below) == MANY and all(is_dead(int(pid)) for pid in listed.read_text().split())
        return took


async def measure(home: Path, project: Path) -> None:
    async with open_magent(home) as magent:
        await children(magent, project, 1)  # first uses import things
        one, many = [await children(magent, project, count) for count in (1, MANY)]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        aborting = statistics.median([await abort(magent, project) for _ in range(7)])
        alone, together = [await sessions(magent, project, count) for count in (1, MANY)]
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    rows = [
        ("A parent with one child, ms", one, ""),
        (f"A parent with {MANY} children, ms", many, 2 * one),
        ("Peak memory, MB", megabytes, 150),
        (f"Aborting {MANY} children and their commands, ms", aborting, 100),
        ("Python API, one session, ms", alone, ""),
        (f"Python API, {MANY} sessions in a nursery, ms", together, ""),
    ]
    print_table([f"{CALLS} calls each, {SAMPLE_SECONDS:g} s a sample", "Measured", "Goal"], rows)


def main() -> None:
    with scratch(script, f"max_live_children = {MANY}") as (home, project):
        for n in range(CALLS):
            (project / f"{n}.py").write_text("".join(f"value_{i} = {n}\n" for i in range(100)))
        trio.run(measure, home, project)


if __name__ == "__main__":
    main()
