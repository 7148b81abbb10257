"""Where a line would run, as far as judging it needs to know."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence

import trio
from msgspec import Struct

from magent.config.errors import MagentError
from magent.content.credentials import Masker
from magent.permissions.guards.places import Guard, is_within
from magent.permissions.shell.programs import Unproven
from magent.workspace.processes.local import run_process
from magent.workspace.protocol import Sink, Workspace
from magent.workspace.revisions import INLINE_BYTES

MAX_FILES = 30_000
TOO_MANY = "it reads too many files to check"
_MAX_LISTING = 32 * 2**20
_SLICE = 50
_OVERLAP = 2**14  # a credential may straddle two pieces of a file


class Site(Struct, frozen=True):
    workspace: Workspace
    environment: Mapping[str, str]
    allows: Callable[[str, str], bool]  # whether the tools of a key may use a path unasked
    hides: Callable[[str], bool] | None  # whether a `read` pattern does; None if none could
    masker: Masker | None  # None if any command may run anyway
    runs_later: Callable[[str], Awaitable[Guard | None]]

    def holds(self, path: str) -> bool:
        return is_within(path, self.workspace.root)

    def short(self, path: str) -> str:
        return path.removeprefix(f"{self.workspace.root}/")

    def find_program(self, name: str, folder: str) -> str | None:
        """What the shell would run. Raises Unproven if the project could have supplied it."""
        for entry in self.environment.get("PATH", "").split(os.pathsep):
            if os.path.exists(file := os.path.join(folder, os.path.expanduser(entry), name)):
                places = (os.path.realpath(file), os.path.realpath(os.path.dirname(file)))
                if any(map(self.holds, places)):
                    raise Unproven(f"PATH has a {name} inside the project")
                if os.path.isfile(file) and os.access(file, os.X_OK):
                    return file
        return None

    async def output(self, argv: Sequence[str], folder: str, ok: Sequence[int] = (0,)) -> str:
        """Ask a program, on this machine, what a command of it would read."""
        printed = bytearray()

        def take(piece: bytes) -> None:
            if len(printed) <= _MAX_LISTING:
                printed.extend(piece)

        if not (program := self.find_program(argv[0], folder)):
            raise Unproven(f"{argv[0]} is not on PATH")
        ended = await run_process(
            [program, *argv[1:]], folder, self.environment, take, lambda errors: None
        )
        if len(printed) > _MAX_LISTING:
            raise Unproven(TOO_MANY)
        if ended.status not in ok:
            raise Unproven(f"{argv[0]} could not say what this would read")
        return os.fsdecode(bytes(printed))

    async def check_shown(self, paths: Iterable[str]) -> None:
        """Raise Unproven unless `read_file` would read each of these unasked."""
        await self.check_each(paths, lambda path: not self.allows("read", path))

    async def check_unmasked(self, paths: Iterable[str]) -> None:
        """Raise Unproven if `read_file` would mask part of one. No mask survives `cut`."""
        for path in paths if self.masker else ():
            with contextlib.suppress(OSError, MagentError):
                await self.workspace.scan(path, self._refusing_credentials(self.short(path)))
            await trio.lowlevel.checkpoint()

    async def check_text_unmasked(self, text: str, name: str) -> None:
        refuse, data = self._refusing_credentials(name), os.fsencode(text)
        for start in range(0, len(data), INLINE_BYTES):
            refuse(data[start : start + INLINE_BYTES])
            await trio.lowlevel.checkpoint()

    def _refusing_credentials(self, name: str) -> Sink:
        window = b""

        def take(piece: bytes) -> None:
            nonlocal window
            window = window[-_OVERLAP:] + piece
            if self.masker and self.masker.mask(window) != window:
                raise Unproven(f"it could show a credential in {name}", shows_withheld=True)

        return take

    async def check_each(self, paths: Iterable[str], is_withheld: Callable[[str], bool]) -> None:
        if len(distinct := dict.fromkeys(paths)) > MAX_FILES:
            raise Unproven(TOO_MANY)
        for count, path in enumerate(distinct, 1):
            if is_withheld(path):
                raise Unproven(f"it could show {self.short(path)}", shows_withheld=True)
            if count % _SLICE == 0:
                await trio.lowlevel.checkpoint()
