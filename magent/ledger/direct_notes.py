"""Notes of a session that also change while it is closed, and so do not go through its Thread."""

from collections.abc import Mapping

import msgspec

from magent.ledger.store import Store


def write_notes(store: Store, session_id: str, notes: Mapping[str, object]) -> None:
    rows = [(session_id, key, msgspec.json.encode(value)) for key, value in notes.items()]

    def write() -> None:
        with store.transaction() as database:
            database.executemany("REPLACE INTO notes VALUES (?, ?, ?)", rows)

    store.write_when_free(write)
