#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["psutil", "websockets>=15"]
# ///
"""Time ACP agents side by side on the same scripted work. Lower is better in every row."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import psutil
from acp_client import Client, connect, until
from contenders import CONTENDERS
from scripted_model import Reply, Request, ScriptedModel

Figures = dict[str, float]
Check = Callable[[], object]
SHELL_TOOLS = ("bash", "exec_command", "shell_command", "run_shell_command")
READ_TOOLS = ("read_file", "read")


def call_for(request: Request, names: tuple[str, ...], value: str) -> tuple[str, dict[str, Any]]:
    """A call of whichever of `names` this agent offers, in that agent's own parameter names."""
    name = next(name for name in names if name in request.tools)
    wanted = request.tools[name]["properties"]
    keys = ("command", "cmd", "path", "filePath", "file_path")
    extra = {"description": "race", "source": "disk", "is_background": False, "login": False}
    arguments = {key: value for key in keys if key in wanted}
    return name, arguments | {key: extra[key] for key in extra if key in wanted}


class Track:
    """One agent, one project folder, and the script that plays the model."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.home, self.project = name, folder / "home", folder / "project"
        self.request_size = 0
        self.model = ScriptedModel(self.script)
        self.home.mkdir()
        self.project.mkdir()
        for n in range(40):
            lines = (f"value_{n}_{line} = {line}  # a line of source\n" for line in range(100))
            (self.project / f"m{n}.py").write_text("".join(lines))
        subprocess.run(["git", "init", "-q", self.project], check=True)

    def script(self, request: Request) -> Reply:
        line, results = request.since("RACE ")
        if not request.tools or not line:
            return Reply(["A title"])
        self.request_size = request.size
        _, verb, count = line.split()[:3]
        n = len(results)
        if verb == "say":
            return Reply(["word "] * int(count))
        if verb == "hang":
            return Reply(["begun\n"], hang=True)
        if verb == "sleep" and not results:
            return Reply(calls=[call_for(request, SHELL_TOOLS, "echo $$ >pid; exec sleep 60")])
        if n < int(count):
            path = self.project / f"m{n}.py"
            if verb == "read" and any(name in request.tools for name in READ_TOOLS):
                return Reply(calls=[call_for(request, READ_TOOLS, str(path))])
            return Reply(calls=[call_for(request, SHELL_TOOLS, f"cat {path}")])
        wrong = [result for i, result in enumerate(results) if f"value_{i}_99" not in result]
        return Reply([f"a tool gave {wrong[0][:200]}" if wrong else "tools ran"])

    @contextlib.asynccontextmanager
    async def agent(self) -> AsyncIterator[Client]:
        async with connect(
            CONTENDERS[self.name](self.home, self.model.url), self.project
        ) as client:
            yield client

    async def warm_session(self, client: Client) -> str:
        session = await client.new_session(self.project)
        await turn(client, session, "RACE say 1", "word")
        return session


async def turn(client: Client, session: str, text: str, expected: str) -> float:
    """Milliseconds until the prompt is answered and all of its text has arrived."""
    client.updates[session].clear()
    began = time.perf_counter()
    await client.prompt(session, text)
    try:
        await until(lambda: expected in client.said(session), 10)
    except TimeoutError:
        raise AssertionError(f"{text!r} gave {client.said(session)[:300]!r}") from None
    return since(began)


def since(began: float) -> float:
    return (time.perf_counter() - began) * 1000


async def start(track: Track) -> Figures:
    times = []
    for _ in range(4):
        began = time.perf_counter()
        async with track.agent() as client:
            await track.warm_session(client)
            times.append(since(began))
            memory = client.memory_mb()
    return {
        "launch to first answer, ms": statistics.median(times[1:]),
        "memory after one turn, MB": memory,
        "first request, KB": track.request_size / 1024,
    }


async def turns(track: Track) -> Figures:
    async with track.agent() as client:
        session = await track.warm_session(client)
        plain = [await turn(client, session, "RACE say 1", "word") for _ in range(20)]
        fresh = []
        for _ in range(5):
            began = time.perf_counter()
            await track.warm_session(client)
            fresh.append(since(began))
        figures = {
            "new session to first answer, ms": statistics.median(fresh),
            "plain turn, ms": statistics.median(plain),
        }
        for verb in ("read", "shell"):
            rounds = []
            for _ in range(3):
                session = await track.warm_session(client)
                rounds.append(await turn(client, session, f"RACE {verb} 20", "tools ran") / 20)
            figures[f"{verb} tool round, ms"] = statistics.median(rounds)
        return figures


async def stream(track: Track) -> Figures:
    async with track.agent() as client:
        times = []
        for _ in range(3):
            session = await track.warm_session(client)
            times.append(await turn(client, session, "RACE say 5000", "word " * 4999))
        return {
            "5,000 streamed chunks, ms": statistics.median(times),
            "updates the editor must draw for them": len(client.updates[session]),
        }


async def cancel(track: Track) -> Figures:
    pid_file = track.project / "pid"

    async def timed(text: str, begun: Check, ended: Check = lambda: True) -> float:
        answer = asyncio.create_task(client.prompt(session, text))
        await until(begun)
        await asyncio.sleep(0.2)
        began = time.perf_counter()
        await client.cancel(session)
        await answer
        try:
            await until(ended, 3)
        except TimeoutError:
            return float("inf")
        return since(began)

    def command_is_dead() -> bool:
        try:
            return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    async with track.agent() as client:
        streams, commands = [], []
        for _ in range(5):
            session = await track.warm_session(client)
            streams.append(await timed("RACE hang 0", lambda: "begun" in client.said(session)))
            pid_file.unlink(missing_ok=True)
            commands.append(await timed("RACE sleep 0", pid_file.exists, command_is_dead))
    return {
        "cancel a stream, ms": statistics.median(streams),
        "cancel until the command is dead, ms": statistics.median(commands),
    }


async def crowd(track: Track) -> Figures:
    async def work() -> None:
        await turn(client, await client.new_session(track.project), "RACE read 10", "tools ran")

    async with track.agent() as client:
        await track.warm_session(client)
        began = time.perf_counter()
        await asyncio.gather(*(work() for _ in range(32)))
        return {"32 sessions x 10 rounds, ms": since(began), "memory then, MB": client.memory_mb()}


async def long(track: Track) -> Figures:
    async with track.agent() as client:
        session = await track.warm_session(client)
        times = []
        for n in range(200):
            with (track.project / "m0.py").open("a") as source:
                source.write(f"# {n}\n")  # some agents skip a file that has not changed
            times.append(await turn(client, session, f"RACE read 1 #{n}", "tools ran"))
        await asyncio.sleep(1)
    figures = {"turn 200 of a session, ms": statistics.median(times[-10:])}
    async with track.agent() as client:
        began = time.perf_counter()
        await client.call("session/load", sessionId=session, cwd=str(track.project), mcpServers=[])
        await until(lambda: client.said(session).count("tools ran") >= 200)
        return figures | {"load those 200 turns, ms": since(began)}


EVENTS: dict[str, Callable[[Track], Awaitable[Figures]]] = {
    event.__name__: event for event in (start, turns, stream, cancel, crowd, long)
}


async def run(names: list[str], events: list[str], seconds: float) -> dict[str, Figures]:
    table: dict[str, Figures] = {}
    for event in events:
        for name in names:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                track = Track(name, Path(folder))
                try:
                    async with track.model, asyncio.timeout(seconds):
                        for row, figure in (await EVENTS[event](track)).items():
                            table.setdefault(row, {})[name] = figure
                except Exception as error:
                    log = track.home / "log"
                    tail = log.read_text(errors="replace")[-400:] if log.exists() else ""
                    print(f"{name} did not finish {event}: {error!r}\n{tail}", file=sys.stderr)
    return table


def isolate() -> None:
    """Start again in new namespaces: agents reach only loopback, and none outlives the race."""
    if "RACE_ISOLATED" not in os.environ:
        os.environ["RACE_ISOLATED"] = "1"
        unshare = ["unshare", "-rnpf", "--mount-proc", "--kill-child"]
        shell = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]
        os.execvp("unshare", [*unshare, *shell, sys.executable, *sys.argv])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+", choices=CONTENDERS)
    parser.add_argument("--events", nargs="+", choices=EVENTS, default=list(EVENTS))
    parser.add_argument("--seconds", type=float, default=120, help="limit for one agent's event")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    args = parser.parse_args()
    isolate()
    table = asyncio.run(run(args.agents, args.events, args.seconds))
    print("| |", " | ".join(args.agents), "|\n|---|" + "--:|" * len(args.agents))
    for row, figures in table.items():
        cells = (f"{figures[name]:,.1f}" if name in figures else "-" for name in args.agents)
        print(f"| {row} |", " | ".join(cells), "|")
    if args.json:
        args.json.write_text(json.dumps(table, indent=1))


if __name__ == "__main__":
    main()
