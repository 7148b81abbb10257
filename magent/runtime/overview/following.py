"""Keeps one client's copy of the list current."""

from collections.abc import Callable, Iterable

import trio
from msgspec import Struct

from magent.runtime.overview.rows import BoardRow, Overview

_ROWS_AT_A_TIME = 50  # a few milliseconds, for which no turn can run


class Update(Struct, frozen=True):
    rows: list[BoardRow]
    gone: list[str] = []
    is_whole: bool = False  # it replaces all that the client has
    has_more: bool = False  # of a whole one: older sessions were left out
    problem: str | None = None  # why no more will come


async def follow(overview: Overview, recent: int, send: Callable[[Update], None]) -> None:
    """Send the current sessions and the `recent` latest ones, and then each row that changes."""
    with overview.board.watching() as changed:
        latest = [header.id for header in overview.store.headers(limit=recent + 1)]
        known = await rows_of(overview, [*overview.current(), *latest[:recent]])
        send(Update(list(filter(None, known.values())), [], True, len(latest) > recent))
        while True:
            fresh = await rows_of(overview, await changed.take())
            rows = [row for id, row in fresh.items() if row and row != known.get(id)]
            gone = [id for id, row in fresh.items() if not row and known.get(id)]
            known = {id: row for id, row in (known | fresh).items() if row}
            if rows or gone:
                send(Update(rows, gone))


async def rows_of(overview: Overview, session_ids: Iterable[str]) -> dict[str, BoardRow | None]:
    """The rows that hold these sessions, by the id of each row's own."""
    rows: dict[str, BoardRow | None] = {}
    for count, id in enumerate(dict.fromkeys(map(overview.top_of, session_ids)), 1):
        rows[id] = overview.row(id)
        if count % _ROWS_AT_A_TIME == 0:
            await trio.lowlevel.checkpoint()
    return rows
