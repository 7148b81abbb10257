"""A server's process. It needs no SDK, so it starts up while the SDK is being imported."""

import contextlib
import os
from collections.abc import AsyncIterator

import trio

from magent.config.errors import MagentError
from magent.content.text import plain_output
from magent.tools.mcp.launch import ServerLaunch
from magent.workspace.processes.local import run_process
from magent.workspace.protocol import Sink

MAX_MESSAGE = 32 * 2**20
_LAST_WORDS = 2000


class ServerProcess:
    """Not the SDK's own, which outlives a killed Magent and leaves the server's children."""

    def __init__(self, launch: ServerLaunch) -> None:
        self._launch = launch
        self._unfinished, self._last_words = bytearray(), b""
        self._attached = trio.Event()
        self._to_say: AsyncIterator[bytes]
        self._on_line: Sink = lambda banner: None

    def attach(self, to_say: AsyncIterator[bytes], on_line: Sink) -> None:
        self._to_say, self._on_line = to_say, on_line
        self._attached.set()

    async def run(self) -> None:
        """Raises when the process ends."""
        launch, config = self._launch, self._launch.config
        launch.scratch.mkdir(0o700, parents=True, exist_ok=True)
        folder = launch.project if config.in_project and launch.project else str(launch.scratch)
        key = {config.api_key_env: launch.key} if config.api_key_env else {}
        argv = [os.path.expanduser(config.command or ""), *map(_at_home, config.args)]
        own = {name: _at_home(value) for name, value in config.env.items()}
        environment = {**launch.environment, **key, **own}
        ended = await run_process(
            argv, folder, environment, self._stdout, self._stderr, self._stdin()
        )
        said = plain_output(self._last_words.decode(errors="replace")).strip()
        raise MagentError(f"it exited with status {ended.status}" + (said and f", saying:\n{said}"))

    async def _stdin(self) -> AsyncIterator[bytes]:
        await self._attached.wait()
        async for message in self._to_say:
            yield message + b"\n"

    def _stdout(self, piece: bytes) -> None:
        self._unfinished.extend(piece)
        check_size(len(self._unfinished))
        if b"\n" in piece:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            for line in lines:
                self._on_line(bytes(line))

    def _stderr(self, piece: bytes) -> None:
        self._last_words = (self._last_words + piece)[-_LAST_WORDS:]


@contextlib.asynccontextmanager
async def start_program(launch: ServerLaunch) -> AsyncIterator[ServerProcess | None]:
    """None for a server that is reached over HTTP."""
    async with trio.open_nursery() as nursery:
        if program := None if launch.config.url else ServerProcess(launch):
            nursery.start_soon(program.run)
        yield program
        nursery.cancel_scope.cancel()


def _at_home(word: str) -> str:
    """As a shell would take a path that was pasted in. `~1.2` and `~name` stay as they are."""
    return os.path.expanduser(word) if word == "~" or word.startswith("~/") else word


def check_size(size: int) -> None:
    if size > MAX_MESSAGE:
        raise MagentError(f"it sent a message of more than {MAX_MESSAGE // 2**20} MB")
