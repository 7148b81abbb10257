"""What 500 installed skills add to a turn."""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import trio

from bench.harness import make_home
from magent.config.paths import find_paths
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.definitions import write_skill
from tests.support.model import Model

SKILLS, TURNS = 500, 300
DESCRIPTION = "Does one synthetic job well. Use when the user asks for that job by name. " * 3


async def timed_turn(chat: Chat) -> float:
    started = time.perf_counter()
    outcome = await chat.ask("Say hello.", in_context=False)
    assert outcome.status == "completed", outcome
    return (time.perf_counter() - started) * 1000


async def measure(scratch: Path, model: Model) -> None:
    async with contextlib.AsyncExitStack() as stack:
        chats = []
        for count in (0, SKILLS):
            home, project = scratch / f"home-{count}", scratch / f"project-{count}"
            make_home(home, model.url, "generate_titles = false")
            (project / ".git").mkdir(parents=True)
            for number in range(count):
                write_skill(home / "skills", f"skill-{number}", "A step.\n" * 500, DESCRIPTION)
            runtime = await stack.enter_async_context(open_runtime(find_paths(home)))
            chats.append(Chat(runtime, model, project))
        await trio.sleep(0.1)  # a file that has only just changed is read again each time
        await timed_turn(chats[0])  # imports, and the connection
        first = [await timed_turn(chat) for chat in chats]
        sizes = [len(body) for body in model.bodies[-2:]]
        # In alternation, so that a busy moment falls on both alike.
        rounds = [[await timed_turn(chat) for chat in chats] for _ in range(TURNS)]
    without, loaded = map(statistics.median, zip(*rounds, strict=True))
    print(f"| | No skills | {SKILLS} skills | Added |\n|---|--:|--:|--:|")
    for label, (a, b), form in (
        (f"A turn, median of {TURNS} (ms)", (without, loaded), ".2f"),
        ("The turn that first reads them (ms)", first, ".0f"),
        ("The request (bytes)", sizes, ","),
    ):
        print(f"| {label} | {a:{form}} | {b:{form}} | {b - a:{form}} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Model()) as server:
        trio.run(measure, Path(folder), server)
