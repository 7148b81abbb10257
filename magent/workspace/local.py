"""A project on the machine that Magent runs on."""

import os
import shutil
from collections.abc import Mapping, Sequence

import trio

from magent.config.errors import MagentError
from magent.editor.remote import Kind
from magent.workspace import disk
from magent.workspace.guarded import GuardedWorkspace
from magent.workspace.processes.local import run_process
from magent.workspace.protocol import Exit, Sink
from magent.workspace.revisions import INLINE_BYTES, compute

_MAX_READ = 256 * 2**20


class LocalWorkspace(GuardedWorkspace):
    async def resolve(self, path: str) -> str:
        named = os.path.join(self.root, os.path.expanduser(self._on_this_host(path)))
        return self._on_this_host(os.path.realpath(named))

    async def kind(self, path: str) -> Kind:
        return disk.kind(path)

    async def entries(self, folder: str) -> list[tuple[str, Kind]]:
        return await trio.to_thread.run_sync(disk.entries, folder, abandon_on_cancel=True)

    async def entries_at_once(self, folders: Sequence[str]) -> dict[str, list[tuple[str, Kind]]]:
        return {}

    async def scan(self, path: str, sink: Sink) -> None:
        with disk.open_regular(path) as file:
            if os.fstat(file.fileno()).st_size <= INLINE_BYTES:
                sink(file.read())
            else:
                await trio.to_thread.run_sync(disk.feed, file, sink)

    async def read(self, path: str) -> bytes | None:
        try:
            size = os.path.getsize(path)
        except FileNotFoundError:
            return None
        if size > _MAX_READ:
            raise MagentError(f"{path} is over 256 MB. Change it with bash.", "too_large")

        def whole() -> bytes:
            with disk.open_regular(path) as file:
                return file.read()

        return await compute(size, whole)

    async def revisions(self, paths: Sequence[str]) -> dict[str, str]:
        if disk.is_little(paths):
            return disk.revisions(paths)
        return await trio.to_thread.run_sync(disk.revisions, paths, abandon_on_cancel=True)

    async def _lock_owner(self, path: str) -> str | None:
        return disk.lock_owner(path)

    async def _replace(
        self, path: str, data: bytes | None, replaces: bytes | None, mode: int | None = None
    ) -> None:
        await trio.to_thread.run_sync(disk.replace, path, data, replaces, mode)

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
