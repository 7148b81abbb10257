"""Whole outputs that were too long for the model, kept privately for a day."""

import contextlib
import os
import time
from pathlib import Path

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.content.ids import new_id

MAX_BYTES = 16 * 2**20  # of one output
QUOTA = 64 * 2**20  # of one session
LIFETIME = 24 * 3600
_PIECE = 2**20


class Spill:
    """One output. Nothing touches the disk until the first write."""

    def __init__(self, paths: Paths, session_id: str) -> None:
        self._paths, self._session_id = paths, session_id
        self._file: Path | None = None
        self._room = MAX_BYTES
        self._characters = 0
        self.is_full = False

    def write(self, text: str) -> None:
        if self.is_full:
            return
        data = text[: self._room].encode()
        if len(text) > self._room or len(data) > self._room:
            self.is_full = True
            text = data[: self._room].decode(errors="ignore")
            data = text.encode()
        try:
            self._file = self._file or self._create()
            with self._file.open("ab") as file:
                file.write(data)
        except OSError:  # the result itself matters more than its overflow
            self.is_full = True
        else:
            self._room -= len(data)
            self._characters += len(text)

    @property
    def pointer(self) -> str:
        """Tells the model where the rest is."""
        if not self._file or not self._characters:
            return "[The rest could not be stored.]"
        extent = (
            f"The first {self._characters:,} characters are" if self.is_full else "All of it is"
        )
        return f"[{extent} stored: call read_tool_output with result_id={self._file.name}]"

    def _create(self) -> Path:
        folder = _folder(self._paths, self._session_id)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        _trim(folder, QUOTA - MAX_BYTES)
        file = folder / new_id(12)
        file.touch(0o600)
        return file


def read_page(paths: Paths, session_id: str, id: str, start: int, count: int) -> tuple[str, int]:
    """`count` characters from the offset `start`, and the length of the whole. It blocks."""
    file = _folder(paths, session_id) / id
    if not (id.isalnum() and len(id) < 64 and file.is_file()) or _has_expired(file.stat()):
        raise MagentError(
            f"This session has no stored output {id!r}. It may have expired: make the call again.",
            "not_found",
        )
    page, seen = "", 0
    with file.open(encoding="utf-8", errors="replace", newline="") as text:
        while piece := text.read(_PIECE):
            page += piece[max(start - seen, 0) : max(start + count - seen, 0)]
            seen += len(piece)
    return page, seen


def remove_expired(paths: Paths) -> None:
    """Go through every session's spill. It blocks."""
    for folder in paths.state.glob("sessions/*/spill"):
        _trim(folder, QUOTA)


def _folder(paths: Paths, session_id: str) -> Path:
    return paths.session_folder(session_id) / "spill"


def _trim(folder: Path, room: int) -> None:
    """Keep the newest files that fit in `room`."""
    with contextlib.suppress(FileNotFoundError):  # another process is doing the same
        files = [(file.stat(), file) for file in folder.iterdir()]
        for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime_ns):
            room -= status.st_size
            if room < 0 or _has_expired(status):
                file.unlink()


def _has_expired(status: os.stat_result) -> bool:
    return time.time() - status.st_mtime > LIFETIME
