"""Who has lately saved files, across processes, so that an undo spares other people's work."""

import contextlib
import os
import time

from magent.content.text import valid_unicode
from magent.ledger.store import Store

_KEPT_SECONDS = 24 * 3600


class SaveLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    def wrote(self, who: str, path: str) -> None:
        with contextlib.suppress(OSError):
            row = who, valid_unicode(path), time.time(), os.path.getmtime(path)
            self._store.write_when_free(lambda: self._add(row))

    def writes_of_others(self, who: str, since: float) -> list[tuple[str, float]]:
        """Each path, with the time that the write gave it."""
        return self._store.query(
            "SELECT place, file_time FROM activity WHERE ended >= ? AND who != ?", since, who
        )

    def _add(self, row: tuple[object, ...]) -> None:
        with self._store.transaction() as database:
            database.execute("DELETE FROM activity WHERE ended < ?", (time.time() - _KEPT_SECONDS,))
            database.execute("INSERT INTO activity VALUES (?, ?, 0, ?, ?)", row)
