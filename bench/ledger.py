"""How the cost of stored sessions grows: with their length, and with their number."""

import contextlib
import statistics

import trio

from bench.harness import median_ms, print_table, scratch, timed_ms
from magent.config.paths import find_paths
from magent.config.scope import Scope
from magent.content.blocks import Text
from magent.content.events import Outcome
from magent.content.messages import AssistantMessage, ToolUse, UserMessage
from magent.content.tools import ToolCall, ToolResult
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from tests.support import acp
from tests.support.daemon import Daemon

PAGE = ToolResult("".join(f"value_{line} = {line}  # a line of source\n" for line in range(100)))


def add_turn(thread):
    turn = thread.queue_turn(UserMessage((Text(f"Read file {len(thread.turns)}."),)))
    thread.start_turn(turn)
    call = ToolCall(f"{len(thread.turns):09}", "read_file", '{"path": "a.py", "source": "disk"}')
    use = ToolUse(call, "read_file a.py", "read", PAGE)
    thread.append(turn, AssistantMessage(calls=(call,)), use, AssistantMessage("It is **fine**."))
    thread.end_turn(turn, Outcome("completed"))


def add_session(store, project, turns):
    thread = Thread(store, new_header(Scope(str(project), True)))
    for _ in range(turns):
        add_turn(thread)
    return thread


async def over_acp(home, method, runs=5, **params):
    daemon = Daemon(home)
    async with daemon.connect() as client:
        times = [await timed_ms(client.call(method, **params)) for _ in range(runs)]
    daemon.kill()
    return statistics.median(times)


def by_length(turns):
    with scratch(None) as (home, project):
        with contextlib.closing(Store(find_paths(home).ledger)) as store:
            thread = add_session(store, project, turns)
            append = median_ms(lambda: add_turn(thread), 21)

        def call(method, **more):
            return trio.run(lambda: over_acp(home, method, sessionId=thread.id, cwd="/", **more))

        return {
            "Store one more turn": append,
            "`session/load`": call("session/load"),
            "Export as Org": call("_magent/session/export", format="org"),
            "`session/fork`": call("session/fork"),
        }


def listing(sessions):
    with scratch(None) as (home, project):
        with contextlib.closing(Store(find_paths(home).ledger)) as store:
            for _ in range(sessions):
                add_session(store, project, 1)
        return trio.run(lambda: over_acp(home, "session/list", 51, cwd=str(project)))


def main():
    acp.validate = lambda *_, **__: None  # it is the daemon that is timed
    short, long = by_length(200), by_length(2000)
    print_table(["ms", "200 turns", "2,000 turns"], [(k, short[k], long[k]) for k in short])
    print()
    rows = [("`session/list`", listing(100), listing(10_000))]
    print_table(["ms", "100 sessions", "10,000 sessions"], rows)


if __name__ == "__main__":
    main()
