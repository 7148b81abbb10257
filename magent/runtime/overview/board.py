"""Where open sessions post their Status, and where watchers hear which sessions have changed."""

import contextlib
from collections.abc import Iterator

import trio

from magent.ledger.model import Header
from magent.runtime.status import Publisher, Status

_GATHERING_SECONDS = 0.2


class Changed:
    """The ids that one watcher has yet to look at."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._any = trio.Event()

    def add(self, session_id: str) -> None:
        self._ids.add(session_id)
        self._any.set()

    async def take(self) -> set[str]:
        """Wait for a change, and a little longer, so that a burst of them costs one look."""
        await self._any.wait()
        await trio.sleep(_GATHERING_SECONDS)
        taken, self._ids, self._any = self._ids, set(), trio.Event()
        return taken


class Board:
    def __init__(self) -> None:
        self.statuses: dict[str, Status] = {}
        self._open_below: dict[str | None, list[str]] = {}
        self._watchers: list[Changed] = []

    def open_below(self, parent: str) -> list[str]:
        """The open sessions of its children, Actions and Steps."""
        return list(self._open_below.get(parent, ()))

    def touch(self, session_id: str) -> None:
        for watcher in self._watchers:
            watcher.add(session_id)

    @contextlib.contextmanager
    def posting(self, header: Header, publisher: Publisher) -> Iterator[None]:
        """For as long as the session is open."""

        def post() -> None:
            self.statuses[header.id] = publisher.current
            self.touch(header.id)

        siblings = self._open_below.setdefault(header.parent_id, [])
        siblings.append(header.id)
        publisher.on_change = post
        post()
        try:
            yield
        finally:
            publisher.on_change = lambda: None
            del self.statuses[header.id]
            siblings.remove(header.id)
            if not siblings:
                del self._open_below[header.parent_id]
            self.touch(header.id)

    @contextlib.contextmanager
    def watching(self) -> Iterator[Changed]:
        self._watchers.append(changed := Changed())
        try:
            yield changed
        finally:
            self._watchers.remove(changed)
