"""Messages on their way to one client. Adding one never waits."""

from collections import deque
from collections.abc import Awaitable, Callable

import trio

MAX_BACKLOG = 128 * 2**20


class Outbox:
    def __init__(self, on_overflow: Callable[[], None]) -> None:
        self._messages: deque[bytes] = deque()
        self._size = 0
        self._on_overflow = on_overflow
        self._writer = trio.lowlevel.ParkingLot()

    def put(self, message: bytes) -> None:
        if self._size > MAX_BACKLOG:
            self._on_overflow()  # the ledger has it all; the client can load the session again
            return
        self._size += len(message)
        self._messages.append(message)
        self._writer.unpark()

    async def deliver(self, send: Callable[[list[bytes]], Awaitable[None]]) -> None:
        """The connection's only writer. Cancelling it midway would corrupt the stream."""
        while True:
            if not self._messages:
                await self._writer.park()
            batch = list(self._messages)
            self._messages.clear()
            await send(batch)
            self._size -= sum(map(len, batch))

    async def drained(self) -> None:
        while self._size:
            await trio.sleep(0.005)
