"""The SQLite file that holds every thread.

A commit reaches the operating system before it returns, so it survives `kill -9`.
Syncing to the disk is slow, and happens off the event loop after each turn.
"""

import contextlib
import logging
import math
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import trio

from magent.config.errors import MagentError
from magent.ledger.model import Changes, Header, Item, JournalEntry, Turn
from magent.ledger.schema import migrate

JOURNAL_LENGTH = 2000
_SYNC_INTERVAL = 0.2

log = logging.getLogger(__name__)
_encode = msgspec.json.Encoder().encode
_header = msgspec.json.Decoder(Header).decode
_turn = msgspec.json.Decoder(Turn).decode
_item = msgspec.json.Decoder(Item).decode


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._sync_wanted = trio.Event()
        with self._failing_as("open"):
            if not path.exists():
                path.touch(0o600)
            self._database = self._connect()
            self._database.execute("PRAGMA synchronous = OFF")  # an empty file has nothing to lose
            self._database.execute("PRAGMA journal_mode = WAL")
            self._database.execute("PRAGMA synchronous = NORMAL")
            migrate(self._database)

    def close(self) -> None:
        if self._sync_wanted.is_set():
            self._sync()
        self._database.close()

    def save(self, header: Header, changes: Changes) -> None:
        """Write `changes` and their journal entries in one transaction."""
        thread = header.id
        kind = header.kind if header.last_event_seq else "empty"  # resumable, yet in no list
        with self._failing_as("save to"), self._database as database:
            database.execute(
                "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
                "SET (kind, updated_at, header) = (?3, ?5, ?6)",
                (
                    *(thread, header.scope.directory, kind, header.parent_id),
                    *(header.updated_at, _encode(header)),
                ),
            )
            for turn in changes.turns.values():
                row = _encode(msgspec.structs.replace(turn, items=[]))
                database.execute("REPLACE INTO turns VALUES (?, ?, ?)", (thread, turn.id, row))
            for item in changes.items.values():
                database.execute(
                    "INSERT INTO items VALUES (?, ?, ?) "
                    "ON CONFLICT DO UPDATE SET item = excluded.item",
                    (thread, item.id, _encode(item)),
                )
            for key, value in changes.notes.items():
                database.execute("REPLACE INTO notes VALUES (?, ?, ?)", (thread, key, value))
            for entry in changes.journal:
                database.execute(
                    "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)",
                    (thread, *msgspec.structs.astuple(entry)),
                )
            if header.last_event_seq > JOURNAL_LENGTH:
                database.execute(
                    "DELETE FROM journal WHERE thread_id = ? AND seq <= ?",
                    (thread, header.last_event_seq - JOURNAL_LENGTH),
                )

    def header(self, thread: str) -> Header:
        with self._failing_as("read"):
            for (row,) in self._query("SELECT header FROM threads WHERE id = ?", thread):
                return _header(row)
        raise MagentError(f"There is no session {thread!r}.", "not_found")

    def headers(
        self,
        directory: str | None = None,
        *,
        kind: str = "chat",
        before: float = math.inf,
        limit: int = -1,
    ) -> list[Header]:
        """Threads of one kind, newest first."""
        place, values = ("AND directory = ?", [directory]) if directory else ("", [])
        with self._failing_as("read"):
            rows = self._query(
                f"SELECT header FROM threads WHERE kind = ? {place} AND updated_at < ? "
                "ORDER BY updated_at DESC LIMIT ?",
                *(kind, *values, before, limit),
            )
            return [_header(row) for (row,) in rows]

    def children(self, parent: str) -> list[Header]:
        with self._failing_as("read"):
            rows = self._query("SELECT header FROM threads WHERE parent_id = ?", parent)
            return sorted((_header(row) for (row,) in rows), key=lambda child: child.created_at)

    def turns(self, thread: str) -> list[Turn]:
        with self._failing_as("read"):
            # Items first: another process may be appending, and each item needs its turn.
            items = self._query("SELECT item FROM items WHERE thread_id = ? ORDER BY id", thread)
            rows = self._query("SELECT id, turn FROM turns WHERE thread_id = ? ORDER BY id", thread)
            turns = {number: _turn(row) for number, row in rows}
            for item in (_item(row) for (row,) in items):
                turns[item.turn_id].items.append(item)
            return list(turns.values())

    def notes(self, thread: str) -> dict[str, bytes]:
        with self._failing_as("read"):
            return dict(self._query("SELECT key, value FROM notes WHERE thread_id = ?", thread))

    def journal(self, thread: str) -> list[JournalEntry]:
        with self._failing_as("read"):
            rows = self._query("SELECT * FROM journal WHERE thread_id = ? ORDER BY seq", thread)
            return [JournalEntry(*row[1:]) for row in rows]

    def sync_soon(self) -> None:
        self._sync_wanted.set()

    async def keep_synced(self) -> None:
        while True:
            await self._sync_wanted.wait()
            self._sync_wanted = trio.Event()
            await trio.to_thread.run_sync(self._sync)
            await trio.sleep(_SYNC_INTERVAL)  # turns that end meanwhile share the next sync

    def _sync(self) -> None:
        try:
            with open(f"{self.path}-wal", "rb") as journal:
                os.fsync(journal.fileno())
            with contextlib.closing(self._connect()) as database:
                database.execute("PRAGMA wal_checkpoint(PASSIVE)")
        except (OSError, sqlite3.Error):
            log.exception("could not sync the ledger")

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=10, isolation_level="IMMEDIATE")

    def _query(self, sql: str, *values: object) -> list[Any]:
        return self._database.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def _failing_as(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise MagentError(f"Could not {verb} {self.path}: {error}.", "ledger") from error
