"""What a session and its children have used."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.usage import NOTHING_USED, Usage
from magent.ledger.model import Header
from magent.ledger.store import Store
from magent.ledger.thread import Thread

USAGE_NOTE = "usage"


class Tally(Struct, frozen=True):
    """Some requests. The cost in `known` leaves out those that are `unpriced`."""

    requests: int = 0
    unpriced: int = 0
    known: Usage = NOTHING_USED

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.requests + other.requests, self.unpriced + other.unpriced, self.known + other.known
        )

    @property
    def usage(self) -> Usage:
        return replace(self.known, cost=None) if self.unpriced else self.known


_ByModel = dict[str, Tally]
UsageRow = tuple[Header, str, Tally]  # whose requests, and to which model


def count(thread: Thread, model: str, usage: Usage | None) -> None:
    """Add one request. It is stored with the thread's next change."""
    usage = usage or Usage()
    tallies = thread.note(USAGE_NOTE, _ByModel) or {}
    one = Tally(1, int(usage.cost is None), replace(usage, cost=usage.cost or 0.0))
    tallies[model] = tallies.get(model, Tally()) + one
    thread.set_note(USAGE_NOTE, tallies, save=False)


def rows(store: Store, header: Header, live: Thread | None = None) -> Iterator[UsageRow]:
    """For a thread and all its descendants. `live` may be ahead of the store."""
    if live and live.id == header.id:
        tallies = live.note(USAGE_NOTE, _ByModel) or {}
    else:
        tallies = store.note(header.id, USAGE_NOTE, _ByModel) or {}
    for model, tally in tallies.items():
        yield header, model, tally
    for child in store.children(header.id):
        if child.kind != "chat":  # a fork is a session of its own
            yield from rows(store, child, live)


def total(some: Iterable[UsageRow]) -> Tally:
    return sum((tally for _, _, tally in some), Tally())


def total_usage(store: Store, thread_id: str) -> Usage:
    """Children included. Its cost is None if any part has no known price."""
    return total(rows(store, store.header(thread_id))).usage


def cost(store: Store, thread: Thread) -> float | None:
    """Children included. None if any part has no known price."""
    dollars = 0.0
    for _, _, tally in rows(store, thread.header, thread):
        if tally.unpriced:
            return None
        dollars += tally.known.cost or 0
    return dollars


def check_spending(store: Store, thread: Thread, limit: float) -> None:
    """Raises once the whole session that `thread` is part of has reached `limit`."""
    root = thread.header
    while root.kind != "chat" and root.parent_id:
        root = store.header(root.parent_id)
    if (spent := total(rows(store, root, thread)).known.cost or 0) >= limit:
        raise MagentError(
            f"This session has spent ${spent:.2f}, and its limit is ${limit:.2f}. "
            "Raise spending_limit to go on, or start another session.",
            "spending-limit",
        )
