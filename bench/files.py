"""Searching a real tree, and reading and editing large files, against ripgrep and sha256sum.

Usage: python -m bench.files [TREE], where TREE holds 50,000 files or more. The default is /usr.
Magent's time is that of a whole turn with one call, less that of a turn with a trivial call.
"""

import hashlib
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio

from bench.harness import make_home, with_longest_pause
from magent.config.paths import find_paths
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.model import Model

RUNS = 3
RIPGREP = ["rg", "--no-config", "--hidden", "--glob=!.git"]
Work = Callable[[], Awaitable[object]]


def program(*argv: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def using(chat: Chat, tool: str, **arguments: object) -> Work:
    async def work() -> None:
        result = await chat.use(tool, **arguments)
        assert not result.error, result.text

    return work


def editing(chat: Chat, file: Path) -> Work:
    """Each run turns the file's last word into the other."""
    words, revision = ["THE END", "FINIS"], hashlib.sha256(file.read_bytes()).hexdigest()

    async def work() -> None:
        nonlocal revision
        edit = {"old_text": words[0], "new_text": words[1], "expected_revision": revision}
        revision = (await chat.use("edit_file", path=file.name, **edit)).metadata["revision"]
        words.reverse()

    return work


def synthetic_source(file: Path, megabytes: int) -> Path:
    with file.open("w") as stream:
        while stream.tell() < megabytes * 10**6:
            stream.writelines(f"    total = add(total, {n})  # step {n}\n" for n in range(10_000))
        stream.write("THE END\n")
    return file


async def main(folder: Path, tree: Path) -> None:
    model, project = Model(), folder / "project"
    project.mkdir()
    (project / "small").write_text("small")
    large, medium = synthetic_source(project / "large", 100), synthetic_source(project / "mid", 10)
    async with open_runtime(find_paths(make_home(folder / "home", model.url))) as runtime:

        async def compare(label: str, work: Work, times: float, *argv: str | Path) -> None:
            await work()
            runs = [(*await with_longest_pause(work), program(*argv)) for _ in range(RUNS)]
            ours, pause, theirs = map(statistics.median, zip(*runs, strict=True))
            cells = (ours - turn, theirs, times * theirs + 10, pause)
            print(f"| {label} | {' | '.join(f'{cell:,.0f}' for cell in cells)} |")

        chat = Chat(runtime, model, project)
        trivial = using(chat, "read_file", path="small", source="disk")
        turn = statistics.median([(await with_longest_pause(trivial))[0] for _ in range(RUNS)])
        print("| Work; median ms | Magent | ripgrep or sha256sum | Goal | Longest loop pause |")
        print("|---|--:|--:|--:|--:|")
        pattern = r"def \w+_tzinfo\("  # so rare that the whole tree is searched
        search = using(Chat(runtime, model, tree), "grep", pattern=pattern)
        await compare(f"grep `{pattern}`", search, 1.5, *RIPGREP, "-in", pattern, tree)
        for pattern in ("**/*.h", "**/test*/**/*.py", "**/*"):
            search = using(Chat(runtime, model, tree), "glob", pattern=pattern)
            await compare(f"glob `{pattern}`", search, 1.5, *RIPGREP, "--files", tree)
        page = using(chat, "read_file", path="large", source="disk", start_line=2_000_000)
        await compare("A page from 100 MB", page, 3, "sha256sum", large)
        await compare("An edit in 10 MB", editing(chat, medium), 3, "sha256sum", medium)
        tracemalloc.start()
        await page()
        print(f"\nReading that page allocates {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        trio.run(main, Path(scratch), Path(sys.argv[1] if sys.argv[1:] else "/usr").resolve())
