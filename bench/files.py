"""Searching a real tree, and reading and editing large files, against ripgrep and sha256sum.

Usage: python -m bench.files [TREE], where TREE holds 50,000 files or more. The default is /usr.
Magent's time is that of a whole turn with one call, less that of a turn with a trivial call.
"""

import hashlib
import json
import re
import statistics
import subprocess
import sys
import tracemalloc
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import trio

from bench.harness import median_ms, print_table, scratch, with_longest_pause
from magent.config.paths import find_paths
from magent.content.events import ToolChanged
from magent.content.tools import ToolResult
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.model import Reply, call

RUNS = 3
RIPGREP = ["rg", "--no-config", "--hidden", "--glob=!.git"]
Work = Callable[[], Awaitable[object]]


def play(body: dict) -> Reply:
    """The prompt is the call to make."""
    last = body["messages"][-1]
    if last["role"] == "tool":
        return Reply("Done.")
    tool, arguments = json.loads(re.search(r'\["\w+", \{.*\}\]', last["content"])[0])
    return call(tool, **arguments)


async def use(chat: Chat, tool: str, **arguments: object) -> ToolResult:
    await chat.ask(json.dumps([tool, arguments]))
    result = [event for event in chat.events if isinstance(event, ToolChanged)][-1].use.result
    assert not result.error, result.text
    return result


def editing(chat: Chat, file: Path) -> Work:
    """Each run turns the file's last word into the other."""
    words, revision = ["THE END", "FINIS"], hashlib.sha256(file.read_bytes()).hexdigest()

    async def work() -> None:
        nonlocal revision
        edit = {"old_text": words[0], "new_text": words[1], "expected_revision": revision}
        revision = (await use(chat, "edit_file", path=file.name, **edit)).metadata["revision"]
        words.reverse()

    return work


def synthetic_source(file: Path, megabytes: int) -> Path:
    with file.open("w") as stream:
        while stream.tell() < megabytes * 10**6:
            stream.writelines(f"    total = add(total, {n})  # step {n}\n" for n in range(10_000))
        stream.write("THE END\n")
    return file


async def main(home: Path, project: Path, tree: Path) -> None:
    (project / "small").write_text("small")
    large, medium = synthetic_source(project / "large", 100), synthetic_source(project / "mid", 10)
    rows = []
    async with open_runtime(find_paths(home)) as runtime:

        async def timed(work: Work) -> list[float]:
            await work()
            runs = [await with_longest_pause(work) for _ in range(RUNS)]
            return [statistics.median(column) for column in zip(*runs, strict=True)]

        async def compare(label: str, work: Work, times: float, *argv: str | Path) -> None:
            ours, pause = await timed(work)
            theirs = median_ms(lambda: subprocess.run(argv, capture_output=True), RUNS)
            rows.append((label, *map(round, (ours - turn, theirs, times * theirs + 10, pause))))

        def searching(tool: str, pattern: str) -> Work:
            return partial(use, Chat(runtime, None, tree), tool, pattern=pattern)

        chat = Chat(runtime, None, project)
        turn, _ = await timed(partial(use, chat, "read_file", path="small", source="disk"))
        for pattern in (r"def \w+_tzinfo\(", r"def __reduce__"):  # one rare, and one common
            search = searching("grep", pattern)
            await compare(f"grep `{pattern}`", search, 1.5, *RIPGREP, "-in", pattern, tree)
        for pattern in ("**/*.h", "**/test*/**/*.py", "**/*"):
            search = searching("glob", pattern)
            await compare(f"glob `{pattern}`", search, 1.5, *RIPGREP, "--files", tree)
        page = partial(use, chat, "read_file", path="large", source="disk", start_line=2_000_000)
        await compare("A page from 100 MB", page, 3, "sha256sum", large)
        await compare("An edit in 10 MB", editing(chat, medium), 3, "sha256sum", medium)
        header = ("Work; median ms", "Magent", "ripgrep or sha256sum", "Goal", "Longest loop pause")
        print_table(header, rows)
        tracemalloc.start()
        await page()
        print(f"\nReading that page allocates {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB.")


if __name__ == "__main__":
    with scratch(play, "generate_titles = false") as folders:
        trio.run(main, *folders, Path(sys.argv[1] if sys.argv[1:] else "/usr").resolve())
