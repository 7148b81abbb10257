"""Runs a local command in a process group of its own, and leaves nothing behind.

Trio's own subprocess API starts each process from a worker thread, which costs more than the
start itself. Agents mostly run short commands, so this uses `subprocess` directly.
"""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import termios
from collections.abc import AsyncIterable, Mapping, Sequence
from typing import IO

import trio

from magent.workspace.processes.watcher import marked, watched
from magent.workspace.protocol import Exit, Sink

_DRAIN_SECONDS = 0.05
_GRACE_SECONDS = 0.5
_PIECE = 2**16

Process = subprocess.Popen[bytes]


async def run_process(
    argv: Sequence[str],
    directory: str,
    environment: Mapping[str, str],
    stdout: Sink,
    stderr: Sink | None = None,
    stdin: bytes | AsyncIterable[bytes] | None = None,
) -> Exit:
    """Return when the command itself exits. Whatever it left in its group is then stopped."""
    await trio.lowlevel.checkpoint_if_cancelled()
    process = subprocess.Popen(
        argv,
        bufsize=0,
        cwd=directory,
        env=marked(environment),
        stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if stderr else subprocess.STDOUT,
        start_new_session=True,  # also takes the terminal away, so nothing can prompt on it
    )
    outputs = ((process.stdout, stdout), (process.stderr, stderr))
    pipes = [(pipe, sink) for pipe, sink in outputs if pipe and sink]
    with process, watched(process.pid):
        try:
            async with trio.open_nursery() as nursery:
                for pipe, sink in pipes:
                    nursery.start_soon(_pump, pipe, sink)
                if process.stdin and stdin is not None:
                    nursery.start_soon(_send, process.stdin, stdin)
                await _exit_of(process)
                nursery.cancel_scope.relative_deadline = _DRAIN_SECONDS
            for pipe, sink in pipes:
                _take_what_waits(pipe, sink)
        finally:
            left_running = await _stop_group(process, pipes)
    return Exit(process.returncode, left_running)


async def _exit_of(process: Process) -> None:
    if process.poll() is not None:
        return
    try:
        handle = os.pidfd_open(process.pid)
    except (AttributeError, OSError):  # macOS, or an old Linux
        unlimited = trio.CapacityLimiter(1)  # long commands must not use up the shared threads
        await trio.to_thread.run_sync(process.wait, abandon_on_cancel=True, limiter=unlimited)
        return
    try:
        await trio.lowlevel.wait_readable(handle)
    finally:
        os.close(handle)
    process.wait()


async def _pump(pipe: IO[bytes], sink: Sink) -> None:
    while not pipe.closed:
        await trio.lowlevel.wait_readable(pipe)
        if piece := pipe.read(_PIECE):
            sink(piece)
        else:
            pipe.close()


def _take_what_waits(pipe: IO[bytes], sink: Sink) -> None:
    """On a busy event loop, the time to drain can pass before the pump has had a turn."""
    if not pipe.closed:
        size = int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
        if size:
            sink(pipe.read(size))


async def _send(pipe: IO[bytes], data: bytes | AsyncIterable[bytes]) -> None:
    with pipe, contextlib.suppress(trio.BrokenResourceError):  # it need not read its input
        async with trio.lowlevel.FdStream(os.dup(pipe.fileno())) as stream:
            if isinstance(data, bytes):
                await stream.send_all(data)
            else:
                async for piece in data:
                    await stream.send_all(piece)


async def _stop_group(process: Process, pipes: list[tuple[IO[bytes], Sink]]) -> bool:
    """TERM, then KILL. The pipes close once every process that holds them has gone."""
    if not _signal_group(process, signal.SIGTERM):
        return False
    try:
        with trio.move_on_after(_GRACE_SECONDS, shield=True):
            for pipe, sink in pipes:
                await _pump(pipe, sink)
            await _exit_of(process)
    finally:
        _signal_group(process, signal.SIGKILL)
        if process.poll() is None:
            with trio.CancelScope(shield=True):
                await _exit_of(process)
    return True


def _signal_group(process: Process, number: int) -> bool:
    try:
        os.killpg(process.pid, number)
    except (ProcessLookupError, PermissionError):  # macOS answers the latter for zombies
        return False
    return True
