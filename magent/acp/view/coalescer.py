"""Joins streamed pieces, because what Emacs pays for is the number of updates."""

from collections.abc import Callable

import trio
from msgspec import Struct

INTERVAL = 0.1


class Stream(Struct, frozen=True):
    kind: str
    id: str


class Coalescer:
    """Sends a stream's first piece at once, and the rest together every `INTERVAL` seconds."""

    def __init__(self, send: Callable[[Stream, str], None], nursery: trio.Nursery) -> None:
        self._send, self._nursery = send, nursery
        self._held: dict[Stream, list[str]] = {}
        self._timer_is_set = False

    def add(self, stream: Stream, text: str, at_once: bool = True) -> None:
        """Without `at_once`, a first piece waits with the rest."""
        if at_once and stream not in self._held:
            self._send_held()
            self._held[stream] = []
            self._send(stream, text)
            return
        self._held.setdefault(stream, []).append(text)
        if not self._timer_is_set and not self._nursery.cancel_scope.cancel_called:
            self._timer_is_set = True
            self._nursery.start_soon(self._send_later)

    def discard(self, stream: Stream) -> None:
        self._held.pop(stream, None)

    def flush(self) -> None:
        """Call before sending anything else, to keep the order."""
        self._send_held()
        self._held.clear()

    async def _send_later(self) -> None:
        await trio.sleep(INTERVAL)
        self._timer_is_set = False
        self._send_held()

    def _send_held(self) -> None:
        for stream, pieces in self._held.items():
            if pieces:
                self._send(stream, "".join(pieces))
                pieces.clear()
