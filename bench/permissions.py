"""The daemon's peak memory while a command prints 1 GB, and what a decision costs."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import trio

from bench.harness import make_home
from magent.config.paths import find_paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from magent.permissions import audit
from magent.permissions.authority import Authority
from magent.permissions.grants import Grant, Grants
from magent.permissions.shell import commands, syntax
from magent.permissions.verdict import Access
from magent.workspace.host import open_workspace
from tests.support.daemon import Daemon
from tests.support.model import Model, call

GIGABYTE = 2**30
FLOODS = {
    "text": f"head -c {GIGABYTE} /dev/zero | tr '\\0' y | fold -w 100",
    "NUL bytes, with no line break": f"head -c {GIGABYTE} /dev/zero",
}


async def flood(home: Path, project: Path, model: Model, command: str) -> str:
    daemon, peak = Daemon(home), 0
    model.will(call("bash", command=command))

    async def watch(process: psutil.Process) -> None:
        nonlocal peak
        while True:
            peak = max(peak, process.memory_info().rss)
            await trio.sleep(0.01)

    try:
        async with daemon.connect() as client, trio.open_nursery() as nursery:
            session = await client.new_session(project)
            nursery.start_soon(watch, psutil.Process(daemon.process.pid))
            began = time.perf_counter()
            await client.prompt(session, "Go.")
            seconds = time.perf_counter() - began
            nursery.cancel_scope.cancel()
    finally:
        daemon.kill()
    assert "characters left out" in model.results()[0]
    return f"{peak / 2**20:.0f} MB, in {seconds:.1f} s"


async def decision(home: Path, project: Path, text: str) -> str:
    """Parsing, path checks, the verdict and three audit records: all that a granted call pays."""
    paths, scope, settings = find_paths(home), Scope(str(project), True), Settings()
    thread = Thread(Store(paths.ledger), new_header(scope))
    authority = Authority(
        {}, settings, paths, str(project), Grants(paths, thread.header.scope, thread)
    )
    authority.grants.add(*(Grant("bash", each, True) for each in ("cat", "git diff", "head")))
    workspace, times = open_workspace(scope, None), []
    for _ in range(500):
        began = time.perf_counter()
        line = await syntax.parse(text)
        access = Access("bash", None, line, await commands.named_paths(line, workspace))
        assert authority.verdict(access).decision == "allow"
        for event in ("permission-decision", "tool-call-start", "tool-call-end"):
            audit.write(paths, settings, scope, event, session_id=thread.id)
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times) * 1000:.2f} ms"


async def main(folder: Path) -> None:
    home, project, model = folder / "home", folder / "project", Model()
    subprocess.run(["git", "init", "-q", project], check=True)
    make_home(home, model.url, "generate_titles = false")
    os.environ["MAGENT_HOME"] = str(home)
    print("| Measure | Result |\n|---|--:|")
    for name, command in FLOODS.items():
        print(f"| Peak memory for 1 GB of {name} | {await flood(home, project, model, command)} |")
    for text in ("cat src/a.py", "git diff 'a b' && head -3 c"):
        print(f"| Deciding and auditing `{text}` | {await decision(home, project, text)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        trio.run(main, Path(temporary).resolve())
