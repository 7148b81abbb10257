"""The stored format. `PRAGMA user_version` counts the migrations that a database has had."""

import sqlite3
from collections.abc import Sequence

from magent.config.errors import MagentError

# Append only: a released entry never changes.
MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE threads (
        id TEXT PRIMARY KEY, directory TEXT NOT NULL, kind TEXT NOT NULL, parent_id TEXT,
        updated_at REAL NOT NULL, header BLOB NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX threads_by_directory ON threads (kind, directory, updated_at);
    CREATE INDEX threads_by_parent ON threads (parent_id) WHERE parent_id IS NOT NULL;
    CREATE TABLE turns (
        thread_id TEXT NOT NULL, id INTEGER NOT NULL, turn BLOB NOT NULL,
        PRIMARY KEY (thread_id, id)
    ) WITHOUT ROWID;
    CREATE TABLE items (
        thread_id TEXT NOT NULL, id INTEGER NOT NULL, item BLOB NOT NULL,
        PRIMARY KEY (thread_id, id)
    );
    CREATE TABLE notes (
        thread_id TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (thread_id, key)
    );
    CREATE TABLE journal (
        thread_id TEXT NOT NULL, seq INTEGER NOT NULL, type TEXT NOT NULL,
        turn_id INTEGER, item_id INTEGER, created_at REAL NOT NULL,
        PRIMARY KEY (thread_id, seq)
    ) WITHOUT ROWID;
    CREATE TABLE activity (
        who TEXT NOT NULL, place TEXT NOT NULL, is_command INTEGER NOT NULL,
        ended REAL NOT NULL, file_time REAL
    );
    CREATE INDEX activity_by_time ON activity (ended)
    """,
)


def migrate(database: sqlite3.Connection, migrations: Sequence[str] = MIGRATIONS) -> None:
    """Bring `database` up to date in one transaction, or leave it as it was."""
    if _version(database, migrations) == len(migrations):
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        for script in migrations[_version(database, migrations) :]:  # another process may have won
            for statement in script.split(";"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")


def _version(database: sqlite3.Connection, migrations: Sequence[str]) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations):
        raise MagentError(
            f"A newer Magent wrote this ledger (format {version}; this one reads up to "
            f"{len(migrations)}). Upgrade Magent. The ledger is unchanged.",
            "ledger",
        )
    return version
