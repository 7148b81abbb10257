"""Every thread, as rows of the ledger."""

import contextlib
import functools
import logging
import math
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import trio

from magent.config.errors import MagentError
from magent.ledger import damage
from magent.ledger.database import Database
from magent.ledger.model import Changes, Header, Item, JournalEntry, Turn

T = TypeVar("T")
JOURNAL_LENGTH = 2000
log = logging.getLogger(__name__)
_encode = msgspec.json.Encoder().encode
_header = msgspec.json.Decoder(Header).decode
_turn = msgspec.json.Decoder(Turn).decode
_item = msgspec.json.Decoder(Item).decode


class Store(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.on_save: Callable[[str], None] = lambda thread: None

    def save(self, header: Header, changes: Changes, commit: bool = True) -> None:
        """Write `changes` and their journal entries in one transaction.

        Without `commit` they share the next one, which at the latest is that of the next sync.
        """
        thread = header.id
        with self.transaction(commit) as database:
            _save_header(database, header, is_moved=bool(changes.turns))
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
            database.executemany(
                "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)",
                [(thread, *msgspec.structs.astuple(entry)) for entry in changes.journal],
            )
            if header.last_event_seq > JOURNAL_LENGTH:
                database.execute(
                    "DELETE FROM journal WHERE thread_id = ? AND seq <= ?",
                    (thread, header.last_event_seq - JOURNAL_LENGTH),
                )
        self.on_save(thread)

    def header(self, thread: str) -> Header:
        for header in _sound(
            _header, self.query("SELECT header FROM threads WHERE id = ?", thread)
        ):
            return header
        raise MagentError(
            f"There is no session {thread!r}. `magent sessions` lists them.", "not_found"
        )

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
        rows = self.query(  # the inner one sorts the index alone, and reads no header
            "SELECT header FROM threads WHERE id IN ("
            f"SELECT id FROM threads WHERE kind = ? {place} AND updated_at < ? "
            "ORDER BY updated_at DESC LIMIT ?) ORDER BY updated_at DESC",
            *(kind, *values, before, limit),
        )
        return list(_sound(_header, rows))

    def children(self, parent: str) -> list[Header]:
        rows = self.query("SELECT header FROM threads WHERE parent_id = ?", parent)
        return sorted(_sound(_header, rows), key=lambda child: child.created_at)

    def turns(self, thread: str) -> list[Turn]:
        # Items first: another process may be appending, and each item needs its turn.
        items = self.query("SELECT item FROM items WHERE thread_id = ? ORDER BY id", thread)
        rows = self.query("SELECT turn FROM turns WHERE thread_id = ?", thread)
        turns = {turn.id: turn for turn in _sound(_turn, rows)}
        for item in _sound(_item, items):
            if item.turn_id not in turns:
                turns[item.turn_id] = damage.lost_turn(item.turn_id)
            turns[item.turn_id].items.append(item)
        return sorted(turns.values(), key=lambda turn: turn.id)

    def notes(self, thread: str) -> dict[str, bytes]:
        rows = self.query("SELECT key, value FROM notes WHERE thread_id = ?", thread)
        return {key: note for key, note in rows if list(_sound(msgspec.json.decode, [(note,)]))}

    def note(self, thread: str, key: str, kind: type[T]) -> T | None:
        """One note of a thread that someone else may have open."""
        rows = self.query(
            "SELECT value FROM notes WHERE thread_id = ? AND key = ? AND value != ?",
            *(thread, key, b"null"),
        )
        return next(_sound(functools.partial(msgspec.json.decode, type=kind), rows), None)

    def notes_under(self, thread: str, prefix: str, kind: type[T]) -> list[T]:
        rows = self.query(
            "SELECT value FROM notes WHERE thread_id = ? AND key >= ? AND key < ?",
            *(thread, prefix, f"{prefix}\U0010ffff"),
        )
        return list(_sound(msgspec.json.Decoder(kind).decode, rows))

    def noted(self, key: str, kind: type[T]) -> list[tuple[str, T]]:
        """Each thread whose note `key` is not None, with that note. The newest come first."""
        rows = self.query(
            "SELECT id, value FROM notes CROSS JOIN threads ON id = thread_id "
            "WHERE key = ? AND value != ? ORDER BY updated_at DESC",
            *(key, b"null"),
        )
        decode = msgspec.json.Decoder(kind).decode
        return [(id, note) for id, row in rows for note in _sound(decode, [(row,)])]

    def journal(self, thread: str) -> list[JournalEntry]:
        rows = self.query("SELECT * FROM journal WHERE thread_id = ? ORDER BY seq", thread)
        return [JournalEntry(*row[1:]) for row in rows]

    def forget_empty(self, before: float) -> None:
        with self.transaction() as database:
            database.execute(
                "DELETE FROM threads WHERE kind = 'empty' AND updated_at < ?", (before,)
            )


async def in_thread(store: Store, work: Callable[..., T], *arguments: object) -> T:
    """Give `work`, which may block, a thread and a connection of its own to the same ledger."""

    def run() -> T:
        with contextlib.closing(Store(store.path)) as own:
            return work(own, *arguments)

    with store.transaction():  # commits what is pending, and fails if the ledger is gone
        pass
    return await trio.to_thread.run_sync(run)


def _save_header(database: sqlite3.Connection, header: Header, is_moved: bool) -> None:
    """Only a change to a turn moves a thread in the list, so only that rewrites the index."""
    kind = header.kind if header.last_event_seq else "empty"  # resumable, yet in no list
    changed = "(kind, updated_at, header) = (?3, ?5, ?6)" if is_moved else "header = ?6"
    place = header.id, header.scope.directory, kind, header.parent_id, header.updated_at
    database.execute(
        f"INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET {changed}",
        (*place, _encode(header)),
    )


def _sound(decode: Callable[[bytes], T], rows: list[Any]) -> Iterator[T]:
    """The rows that decode. The others stay in the file as they are."""
    for (row,) in rows:
        try:
            yield decode(row)
        except (msgspec.DecodeError, UnicodeError, TypeError):
            log.warning("a record in the ledger is damaged")
