"""What is stored about one turn's changes. Contents are kept by hash in the session's folder."""

import functools
import hashlib
from pathlib import Path

import trio
from msgspec import Struct

from magent.config.paths import Paths
from magent.content.ids import new_id

NOTE_PREFIX = "changes/"
MOVED_IN = "it may have been moved here from a place that undo does not cover"

Modes = tuple[int | None, int | None]  # permissions before and after; known only for local commands


class FileChange(Struct, omit_defaults=True):
    before: str | None  # a hash; None if there was no file
    after: str | None
    modes: Modes = (None, None)
    unconfirmed: str | None = None  # what a write that was cut off may have put there
    contested: str | None = None  # why it may hold someone else's work, if it may

    def reversed(self) -> "FileChange":
        return FileChange(self.after, self.before, self.modes[::-1], contested=self.contested)


class TurnRecord(Struct, omit_defaults=True):
    turn: int
    files: dict[str, FileChange] = {}
    folders: dict[str, Modes] = {}  # those that came or went with the files
    uncovered: list[str] = []  # sentences about what could not be recorded
    ran: bool = False  # commands ran, and were watched
    is_open: bool = False  # commands ran, and what they did has not been looked at


@functools.lru_cache(256)
def undo_folder(paths: Paths, session_id: str) -> Path:
    return paths.session_folder(session_id) / "undo"


class Contents:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "contents"

    async def put(self, data: bytes | None) -> str | None:
        return None if data is None else await trio.to_thread.run_sync(self._put, data)

    def get(self, digest: str | None) -> bytes | None:
        return None if digest is None else (self._folder / digest).read_bytes()

    def _put(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if not (self._folder / digest).exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            draft = self._folder / new_id()
            draft.write_bytes(data)
            draft.replace(self._folder / digest)
        return digest
