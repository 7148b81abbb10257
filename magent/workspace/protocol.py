"""Bytes and processes on the project's host. Tools are written once, above this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from magent.editor.buffers import BufferText
from magent.editor.protocol import Editor
from magent.editor.remote import Kind

Sink = Callable[[bytes], None]


class Exit(Struct, frozen=True):
    status: int  # negative for a signal
    left_running: bool = False  # the command left processes behind, which were then stopped


class Workspace(Protocol):
    """Paths are absolute on the project's host. Failures are MagentError or OSError."""

    root: str
    remote: str  # the TRAMP prefix; empty for this machine
    editor: Editor | None

    def without_remote_processes(self) -> "Workspace":
        """The same, but refusing to run anything on another host."""

    async def resolve(self, path: str) -> str:
        """The real target of `path`, which may be relative to the root and need not exist."""

    async def kind(self, path: str) -> Kind:
        """What is at `path`, which must exist."""

    async def entries(self, folder: str) -> list[tuple[str, Kind]]:
        """The names in `folder`. Links are not followed."""

    async def entries_at_once(self, folders: Sequence[str]) -> dict[str, list[tuple[str, Kind]]]:
        """The same for some or none of `folders`, where that is quicker than asking for each."""

    async def scan(self, path: str, sink: Sink) -> None:
        """Pass a regular file to `sink` in pieces, possibly from another thread."""

    async def read(self, path: str) -> bytes | None:
        """A regular file's bytes, or None if nothing is there."""

    async def revisions(self, paths: Sequence[str]) -> dict[str, str]:
        """The revision of each file that can be had quickly."""

    async def write(self, path: str, data: bytes, replaces: bytes | None) -> bytes:
        """Write `data`, unless the file no longer holds `replaces` or has unsaved edits.

        Returns what the file then holds, which a save hook in Emacs may have changed.
        """

    async def put_back(
        self, path: str, data: bytes | None, replaces: bytes | None, mode: int | None = None
    ) -> None:
        """Like `write`, but no save hook runs. None deletes. `mode` is for local files."""

    async def check_buffers(self, path: str) -> bool:
        """Raise if any Emacs has unsaved changes to `path`. Return whether ours visits it."""

    async def read_buffer(self, path: str) -> BufferText:
        """The buffer that visits `path`, saved or not."""

    async def save_buffer(self, path: str) -> None:
        """Save the user's unsaved edits. Only the user may decide on this."""

    async def refresh_buffers(self) -> None:
        """Have clean buffers follow what a command did to their files. Never fails."""

    async def which(self, program: str, environment: Mapping[str, str]) -> str | None: ...

    async def run(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        stdout: Sink,
        stderr: Sink | None = None,
    ) -> Exit:
        """Run in the root. Without `stderr`, that goes to `stdout`. Cancelling kills it."""
