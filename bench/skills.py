"""What 500 installed skills add to a turn."""

import contextlib
import functools
import statistics

import trio

from bench.harness import print_table, scratch, timed_ms
from magent.config.paths import find_paths
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.definitions import write_skill

SKILLS, TURNS = 500, 300
DESCRIPTION = "Does one synthetic job well. Use when the user asks for that job by name. " * 3


async def timed_turn(chat):
    return await timed_ms(answered(chat))


async def answered(chat):
    outcome = await chat.ask("Say hello.", in_context=False)
    assert outcome.status == "completed", outcome


async def measure(places):
    async with contextlib.AsyncExitStack() as stack:
        runtimes = [await stack.enter_async_context(open_runtime(find_paths(h))) for h, _ in places]
        chats = [
            Chat(each, None, project) for each, (_, project) in zip(runtimes, places, strict=True)
        ]
        await trio.sleep(0.1)  # a file that has only just changed is read again each time
        await timed_turn(chats[0])  # imports, and the connection
        first = [await timed_turn(chat) for chat in chats]
        # In alternation, so that a busy moment falls on both alike.
        rounds = [[await timed_turn(chat) for chat in chats] for _ in range(TURNS)]
    usual = list(map(statistics.median, zip(*rounds, strict=True)))
    return {f"A turn, median of {TURNS}": usual, "The turn that first reads them": first}


def main():
    hello = functools.partial(scratch, lambda body: "Hello.", "generate_titles = false")
    with hello() as without, hello() as loaded:
        for number in range(SKILLS):
            write_skill(loaded[0] / "skills", f"skill-{number}", "A step.\n" * 500, DESCRIPTION)
        times = trio.run(measure, [without, loaded])
    rows = [(label, a, b, b - a) for label, (a, b) in times.items()]
    print_table(["ms", "No skills", f"{SKILLS} skills", "Added"], rows)


if __name__ == "__main__":
    main()
