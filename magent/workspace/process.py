"""Runs a local command in a process group of its own, and leaves nothing behind."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence

import trio

from magent.workspace.protocol import Exit, Sink
from magent.workspace.watcher import watched

_DRAIN_SECONDS = 0.05
_GRACE_SECONDS = 0.5
_PIECE = 2**16


async def run_process(
    argv: Sequence[str],
    directory: str,
    environment: Mapping[str, str],
    stdout: Sink,
    stderr: Sink | None = None,
    stdin: bytes | None = None,
) -> Exit:
    """Return when the command itself exits. Whatever it left in its group is then stopped."""
    process = await trio.lowlevel.open_process(
        argv,
        cwd=directory,
        env=environment,
        stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if stderr else subprocess.STDOUT,
        start_new_session=True,  # also takes the terminal away, so nothing can prompt on it
    )
    pipes = [(p, sink) for p, sink in ((process.stdout, stdout), (process.stderr, stderr)) if p]
    with watched(process.pid):
        try:
            with trio.CancelScope() as draining:
                async with trio.open_nursery() as nursery:
                    for pipe, sink in pipes:
                        nursery.start_soon(_pump, pipe, sink)
                    if process.stdin and stdin is not None:
                        nursery.start_soon(_send, process.stdin, stdin)
                    await process.wait()
                    draining.relative_deadline = _DRAIN_SECONDS
        finally:
            with trio.CancelScope(shield=True):
                left_running = await _stop_group(process, pipes)
    return Exit(await process.wait(), left_running)


async def _pump(pipe: trio.abc.ReceiveStream, sink: Sink | None) -> None:
    while piece := await pipe.receive_some(_PIECE):
        if sink:
            sink(bytes(piece))


async def _send(pipe: trio.abc.SendStream, data: bytes) -> None:
    with contextlib.suppress(trio.BrokenResourceError):  # it need not read its input
        async with pipe:
            await pipe.send_all(data)


async def _stop_group(
    process: trio.Process, pipes: list[tuple[trio.abc.ReceiveStream, Sink | None]]
) -> bool:
    """TERM, then KILL. The pipes close once every process that holds them has gone."""
    was_running = _signal_group(process, signal.SIGTERM)
    try:
        if was_running:
            with trio.move_on_after(_GRACE_SECONDS):
                for pipe, sink in pipes:
                    await _pump(pipe, sink)
                await process.wait()
    finally:
        if was_running:
            _signal_group(process, signal.SIGKILL)
            await process.wait()
        for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
            await stream.aclose()
    return was_running


def _signal_group(process: trio.Process, number: int) -> bool:
    try:
        os.killpg(process.pid, number)
    except (ProcessLookupError, PermissionError):  # macOS answers the latter for zombies
        return False
    return True
