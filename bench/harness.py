"""What the benchmarks share: a scratch home, a model in its own process, and a table."""

import contextlib
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import trio

from magent.cli import daemon
from magent.config.paths import find_paths
from tests.support.model import Model


def _serve_model(script, parent):
    model = Model()
    model.script, model.keeps_requests = script, False
    parent.send(model.url)
    parent.recv()


def make_home(home, url, settings="", api="openai-chat"):
    home.mkdir(parents=True)
    (home / "config.toml").write_text(
        f'model = "bench/scripted"\n{settings}\n[providers.bench]\nbase_url = "{url}"\n'
        f'api = "{api}"\nmodels.scripted.context_window = 100_000_000\n'
    )
    return home


@contextlib.contextmanager
def scratch(script, settings="", api="openai-chat"):
    """A MAGENT_HOME whose model plays `script`, and an empty git project."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_serve_model, args=(script, theirs), daemon=True)
    server.start()
    with tempfile.TemporaryDirectory() as folder:
        home = make_home(Path(folder).resolve() / "home", ours.recv(), settings, api)
        project = home.with_name("project")
        subprocess.run(["git", "init", "-q", project], check=True)
        os.environ["MAGENT_HOME"] = str(home)
        try:
            yield home, project
        finally:
            daemon.stop(find_paths(home))
            ours.send("stop")
            server.join()


def commit_all(project):
    settings = "-c user.name=bench -c user.email=bench@example.org -c core.compression=0"
    for command in ("add .", "commit -qm files --allow-empty"):
        subprocess.run(["git", *settings.split(), *command.split()], cwd=project, check=True)


def median_ms(work, runs=5):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


async def timed_ms(awaitable):
    began = time.perf_counter()
    await awaitable
    return (time.perf_counter() - began) * 1000


async def with_longest_pause(work):
    """The time it takes, and the event loop's longest pause meanwhile, in ms."""
    longest = 0.0

    async def tick() -> None:
        nonlocal longest
        while True:
            before = time.perf_counter()
            await trio.sleep(0.002)
            longest = max(longest, time.perf_counter() - before - 0.002)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(tick)
        start = time.perf_counter()
        await work()
        seconds = time.perf_counter() - start
        nursery.cancel_scope.cancel()
    return seconds * 1000, longest * 1000


def print_table(header, rows):
    def cell(value):
        return f"{value:,.2f}" if isinstance(value, float) else str(value)

    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
