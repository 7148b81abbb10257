"""What a session and its children have used."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from magent.content.usage import NOTHING_USED, Usage
from magent.ledger.model import Header
from magent.ledger.store import Store
from magent.ledger.thread import Thread

USAGE_NOTE = "usage"


class Tally(Struct, frozen=True):
    """One thread's requests to one model."""

    requests: int = 0
    usage: Usage = NOTHING_USED


def count(thread: Thread, model: str, usage: Usage | None) -> None:
    tallies = thread.note(USAGE_NOTE, dict[str, Tally]) or {}
    before = tallies.get(model, Tally())
    tallies[model] = Tally(before.requests + 1, before.usage + (usage or Usage()))
    thread.set_note(USAGE_NOTE, tallies)


def family_tallies(store: Store, header: Header) -> Iterator[tuple[Header, str, Tally]]:
    """For a thread and all its descendants: whose it is, the model, and the tally."""
    stored = store.notes(header.id).get(USAGE_NOTE, b"{}")
    for model, tally in msgspec.json.decode(stored, type=dict[str, Tally]).items():
        yield header, model, tally
    for child in store.children(header.id):
        yield from family_tallies(store, child)


def total_usage(store: Store, thread_id: str) -> Usage:
    """Children included. Its cost is None if any part has no known price."""
    tallies = family_tallies(store, store.header(thread_id))
    return sum((tally.usage for _, _, tally in tallies), NOTHING_USED)
