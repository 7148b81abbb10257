"""Who has lately changed files, across processes, so that an undo spares other people's work."""

import contextlib
import os
import time
from collections.abc import Iterator

from msgspec import Struct

from magent.content.text import valid_unicode
from magent.ledger.store import Store

_KEPT_SECONDS = 24 * 3600
_LONGEST_COMMAND = 600  # how long one counts as running if its process dies without a word


class Others(Struct, frozen=True):
    command_ran: bool
    writes: list[tuple[str, float]]  # a path, and the time that the write gave it


class Activity:
    def __init__(self, store: Store) -> None:
        self._store = store

    def wrote(self, who: str, path: str) -> None:
        with contextlib.suppress(OSError):
            self._add(who, path, False, time.time(), os.path.getmtime(path))

    @contextlib.contextmanager
    def running(self, who: str, folder: str) -> Iterator[None]:
        row = self._add(who, folder, True, time.time() + _LONGEST_COMMAND, None)
        try:
            yield
        finally:
            with self._store.transaction() as database:
                database.execute(
                    "UPDATE activity SET ended = ? WHERE rowid = ?", (time.time(), row)
                )

    def others(self, who: str, folder: str, since: float) -> Others:
        rows = self._store.query(
            "SELECT place, is_command, file_time FROM activity WHERE ended >= ? AND who != ?",
            *(since, who),
        )
        folders = [f"{place}/" for place, is_command, _ in rows if is_command]
        return Others(
            any(f"{folder}/".startswith(f) or f.startswith(f"{folder}/") for f in folders),
            [(place, file_time) for place, is_command, file_time in rows if not is_command],
        )

    def _add(self, who: str, place: str, *rest: object) -> int | None:
        with self._store.transaction() as database:
            database.execute("DELETE FROM activity WHERE ended < ?", (time.time() - _KEPT_SECONDS,))
            row = (who, valid_unicode(place), *rest)
            return database.execute("INSERT INTO activity VALUES (?, ?, ?, ?, ?)", row).lastrowid
