"""What becomes of a damaged ledger: it is kept aside, and every sound record is carried over."""

import contextlib
import sqlite3
import time
from pathlib import Path

from magent.content.ids import new_id
from magent.content.messages import AssistantMessage, ToolUse, UserMessage
from magent.ledger.model import Turn

CURE = "Run `magent stop` and end any other magent; the next start repairs it."
FAILURES = (sqlite3.DatabaseError, UnicodeDecodeError)
_LOST = {"error": "Part of this turn was damaged on disk, so the model no longer sees it."}
_TABLES = {"threads": "id", "turns": "thread_id", "items": "rowid", "notes": "rowid"}


def is_marked(path: Path) -> bool:
    return path.with_suffix(".needs-repair").exists()


def mark_if_damaged(path: Path, error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    # Only valid text is ever stored. A damaged schema is quoted in SQLite's own message.
    is_garbled = isinstance(error, UnicodeDecodeError) or "Could not decode" in str(error)
    if is_garbled or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        path.with_suffix(".needs-repair").touch()
        return True
    return False


def set_aside(path: Path) -> Path:
    aside = path.with_name(f"damaged-{time.strftime('%Y%m%d')}-{new_id(4)}-{path.name}")
    for suffix in ("-shm", "-wal", ""):
        with contextlib.suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    path.with_suffix(".needs-repair").unlink()
    return aside


def salvage(aside: Path, fresh: sqlite3.Connection) -> str:
    """Copy what can still be read, and say what happened."""
    with contextlib.closing(sqlite3.connect(f"{aside.as_uri()}?mode=ro", uri=True)) as old, fresh:
        _read(old, "PRAGMA writable_schema = ON")  # lets SQLite open a file that was cut short
        for table, key in _TABLES.items():
            # From both ends, since a scan stops at the first bad page.
            rows = {*_read(old, f"SELECT * FROM {table} ORDER BY {key}")}
            rows |= {*_read(old, f"SELECT * FROM {table} ORDER BY {key} DESC")}
            # And by session, which reaches the pages between two bad ones.
            for (thread,) in fresh.execute("SELECT id FROM threads").fetchall():
                rows |= {*_read(old, f"SELECT * FROM {table} WHERE thread_id = ?", thread)}
            for row in rows:
                fresh.execute(
                    f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row
                )
    (count,) = fresh.execute("SELECT count(*) FROM threads WHERE kind = 'chat'").fetchone()
    return f"The ledger was damaged. It is kept as {aside}, and {count} sessions were recovered."


def _read(database: sqlite3.Connection, sql: str, *values: object) -> list[tuple[object, ...]]:
    rows = []
    with contextlib.suppress(*FAILURES):
        for row in database.execute(sql, values):
            rows.append(row)
    return rows


def lost_turn(id: int) -> Turn:
    return Turn(id, "failed", 0, in_context=False, metadata=dict(_LOST))


def made_whole(turns: list[Turn]) -> list[Turn]:
    """Number the turns without gaps, and keep any that lost a record away from the model."""
    by_id = {turn.id: turn for turn in turns}
    for turn in turns:
        bodies = [item.body for item in turn.items]
        asked = [c.id for body in bodies if isinstance(body, AssistantMessage) for c in body.calls]
        answered = [body.call.id for body in bodies if isinstance(body, ToolUse)]
        if asked != answered or not bodies or not isinstance(bodies[0], UserMessage):
            turn.status, turn.in_context, turn.metadata = "failed", False, turn.metadata | _LOST
    return [by_id.get(id) or lost_turn(id) for id in range(1, max(by_id, default=0) + 1)]
