"""A project on the machine that Magent runs on."""

import os
import shutil
from collections.abc import Mapping, Sequence

import trio

from magent.config.errors import MagentError
from magent.editor.buffers import GetBufferState
from magent.editor.protocol import Editor
from magent.workspace import disk
from magent.workspace.process import run_process
from magent.workspace.protocol import Exit, Sink

_READ_INLINE = 256 * 1024  # reading less than this is quicker than changing threads
_MAX_READ = 256 * 2**20


class LocalWorkspace:
    def __init__(self, root: str, editor: Editor | None) -> None:
        self.root = root
        self._editor = editor

    async def resolve(self, path: str) -> str:
        if "\0" in path:
            raise MagentError("A path cannot hold a NUL character.", "invalid_arguments")
        return os.path.realpath(os.path.join(self.root, os.path.expanduser(path)))

    async def scan(self, path: str, sink: Sink) -> None:
        with disk.open_regular(path) as file:
            if os.fstat(file.fileno()).st_size <= _READ_INLINE:
                sink(file.read())
            else:
                await trio.to_thread.run_sync(disk.feed, file, sink)

    async def read(self, path: str) -> bytes | None:
        try:
            if os.path.getsize(path) > _MAX_READ:
                raise MagentError(f"{path} is over 256 MB. Change it with bash.", "too_large")
        except FileNotFoundError:
            return None
        pieces: list[bytes] = []
        await self.scan(path, pieces.append)
        return b"".join(pieces)

    async def write(self, path: str, data: bytes, replaces: bytes | None) -> None:
        buffer = await self._editor.ask(GetBufferState(path)) if self._editor else None
        if (buffer and buffer.modified) or disk.is_locked_by_emacs(path):
            raise MagentError(
                f"{path} has unsaved changes in Emacs. Ask the user to save or revert it.",
                "buffer_conflict",
            )
        await trio.to_thread.run_sync(disk.replace, path, data, replaces)

    async def check_searchable(self, path: str) -> None:
        if not os.path.isdir(path):
            disk.open_regular(path).close()

    async def files(self, folder: str) -> list[str]:
        return await trio.to_thread.run_sync(disk.walk, folder)

    async def which(self, program: str, environment: Mapping[str, str]) -> str | None:
        return shutil.which(program, path=environment.get("PATH", os.defpath))

    async def run(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        stdout: Sink,
        stderr: Sink | None = None,
    ) -> Exit:
        return await run_process(argv, self.root, environment, stdout, stderr)
