"""A project on another host, reached through Emacs's TRAMP and in no other way."""

import errno
import functools
import os
import posixpath
from collections.abc import Mapping, Sequence
from typing import TypeVar

from magent.config.errors import MagentError
from magent.editor import remote
from magent.editor.protocol import Editor, EditorError, EditorRequest
from magent.workspace.guarded import GuardedWorkspace, uncertain
from magent.workspace.locks import lock_name
from magent.workspace.processes.arguments import batches
from magent.workspace.processes.remote import run_remotely
from magent.workspace.protocol import Exit, Sink
from magent.workspace.revisions import compute, find_revision, find_splice

R = TypeVar("R")

_SECONDS = 90  # TRAMP may have to connect first, and gives that a minute
_LISTED_BYTES = 1_800  # of names in one listing: quoted, they must fit a terminal's line
_HASH_EACH = 'for f; do { sha256sum || shasum -a 256 || echo; } <"$f" || echo; done 2>/dev/null'


class RemoteWorkspace(GuardedWorkspace):
    _real_root: str | None = None

    async def resolve(self, path: str) -> str:
        """Below the root, names keep the root's own spelling, even if that passes a link."""
        bare = self._on_this_host(path)
        named = bare if bare == "~" or bare.startswith("~/") else posixpath.join(self.root, bare)
        self._real_root = self._real_root or await self._real(self.root)
        real = await self._real(named)
        if real == self._real_root or real.startswith(f"{self._real_root}/"):
            return self.root + real.removeprefix(self._real_root)
        return real

    async def kind(self, path: str) -> remote.Kind:
        if not (kind := await self._ask(remote.GetKind(self.remote + path))):
            raise _missing(path)
        return kind

    async def entries(self, folder: str) -> list[tuple[str, remote.Kind]]:
        return await self._ask(remote.ListFolder(self.remote + folder))

    async def entries_at_once(
        self, folders: Sequence[str]
    ) -> dict[str, list[tuple[str, remote.Kind]]]:
        found: dict[str, list[tuple[str, remote.Kind]]] = {}
        for batch in batches([folder for folder in folders if folder.isprintable()], _LISTED_BYTES):
            found |= dict(await self._ask(remote.ListFolders(self.remote + batch[0], batch)))
        return found

    async def scan(self, path: str, sink: Sink) -> None:
        if (data := await self.read(path)) is None:
            raise _missing(path)
        await compute(len(data), functools.partial(sink, data))

    async def read(self, path: str) -> bytes | None:
        return await self._ask(remote.ReadBytes(self.remote + path))

    async def revisions(self, paths: Sequence[str]) -> dict[str, str]:
        """Hashed where they are, because fetching a hundred files would take many seconds."""
        output = bytearray()
        await self.run(["sh", "-c", _HASH_EACH, "sh", *paths], {}, output.extend)
        lines = output.decode(errors="replace").split("\n")
        return {path: line[:64] for path, line in zip(paths, lines, strict=False) if line}

    async def which(self, program: str, environment: Mapping[str, str]) -> str | None:
        return await self._ask(remote.Which(self.remote + self.root, program))

    async def run(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        stdout: Sink,
        stderr: Sink | None = None,
    ) -> Exit:
        """`environment` describes this machine, so none of it is sent."""
        if not self._may_run_remotely:
            raise RuntimeError(f"this tool's locality forbids running {argv[0]} on {self.remote}")
        return await run_remotely(self._emacs, self.remote, self.root, argv, stdout, stderr)

    async def _lock_owner(self, path: str) -> str | None:
        return await self._ask(remote.ReadLock(self.remote + lock_name(path)))

    async def _replace(
        self, path: str, data: bytes | None, replaces: bytes | None, mode: int | None = None
    ) -> None:
        name = self.remote + path
        try:
            if data is None:
                await self._ask(remote.Remove(name, await find_revision(replaces)))
            else:
                await self._ask(remote.WriteBytes(name, await find_splice(replaces, data)))
        except EditorError as error:
            raise uncertain(error, path) from None

    async def _real(self, path: str) -> str:
        real = await self._ask(remote.Resolve(self.remote + path))
        return posixpath.normpath(real)

    async def _ask(self, request: EditorRequest[R]) -> R:
        return await self._emacs.ask(request, _SECONDS)

    @property
    def _emacs(self) -> Editor:
        if not self.editor:
            raise MagentError(
                f"{self.remote}{self.root} is on another host, which only Emacs can reach. "
                "Open this session from Emacs.",
                "no_editor",
            )
        return self.editor


def _missing(path: str) -> OSError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
