"""Bytes and processes on the project's host. Tools are written once, above this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

Sink = Callable[[bytes], None]


class Exit(Struct, frozen=True):
    status: int  # negative for a signal
    left_running: bool = False  # the command left processes behind, which were then stopped


class Workspace(Protocol):
    """Paths are absolute on the project's host. Failures are MagentError or OSError."""

    root: str

    async def resolve(self, path: str) -> str:
        """The real target of `path`, which may be relative to the root and need not exist."""

    async def scan(self, path: str, sink: Sink) -> None:
        """Pass a regular file to `sink` in pieces, possibly from another thread."""

    async def read(self, path: str) -> bytes | None:
        """A regular file's bytes, or None if nothing is there."""

    async def write(self, path: str, data: bytes, replaces: bytes | None) -> None:
        """Write `data`, unless the file no longer holds `replaces` or has unsaved edits."""

    async def check_searchable(self, path: str) -> None:
        """Raise unless `path` is a folder or a regular file."""

    async def files(self, folder: str) -> list[str]:
        """The regular files below `folder`, relative to it."""

    async def which(self, program: str, environment: Mapping[str, str]) -> str | None: ...

    async def run(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        stdout: Sink,
        stderr: Sink | None = None,
    ) -> Exit:
        """Run in the root. Without `stderr`, that goes to `stdout`. Cancelling kills it."""
