"""Typed addresses over bounded mailboxes. Sending never waits, so it cannot deadlock."""

import math
from collections.abc import Callable, Generator
from typing import Any, Generic, Self, TypeVar

import trio

M = TypeVar("M")
R = TypeVar("R")


class ActorDead(Exception):
    """The actor stopped, or crashed while it held the question."""


class MailboxFull(Exception):
    """The actor is too far behind to take another message."""


class Reply(Generic[R]):
    """An answer to await. The first `resolve` or `fail` is final."""

    def __init__(self) -> None:
        self._settled = trio.Event()
        self._value: R
        self._error: Exception | None = None

    @property
    def settled(self) -> bool:
        return self._settled.is_set()

    def resolve(self, value: R) -> None:
        if not self.settled:
            self._value = value
            self._settled.set()

    def fail(self, error: Exception) -> None:
        if not self.settled:
            self._error = error
            self._settled.set()

    def __await__(self) -> Generator[Any, None, R]:
        yield from self._settled.wait().__await__()
        if self._error:
            raise self._error
        return self._value


class Mailbox(Generic[M]):
    """The actor's end: iterate over it. Leaving its `with` block fails every open ask."""

    def __init__(self, name: str, capacity: int = 1024) -> None:
        self.name = name
        self.address = Address(self)
        self._capacity = capacity
        self._send, self._receive = trio.open_memory_channel[tuple[M, Reply[Any] | None]](math.inf)
        self._unread: set[Reply[Any]] = set()
        self._in_hand: set[Reply[Any]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._receive.close()
        self._in_hand |= self._unread
        self.fail_asks_in_hand("has stopped")

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> M:
        message, reply = await self._receive.receive()
        if reply:
            self._unread.remove(reply)
            self._in_hand = {held for held in self._in_hand if not held.settled} | {reply}
        return message

    def fail_asks_in_hand(self, because: str = "crashed") -> None:
        """Fail the asks that were read and not answered. Unread ones wait for the restart."""
        while self._in_hand:
            self._in_hand.pop().fail(ActorDead(f"{self.name} {because}"))

    def _put(self, message: M, reply: Reply[Any] | None, urgent: bool) -> None:
        if not urgent and self._send.statistics().current_buffer_used >= self._capacity:
            raise MailboxFull(f"{self.name} has {self._capacity} messages waiting")
        try:
            self._send.send_nowait((message, reply))
        except trio.BrokenResourceError:
            raise ActorDead(f"{self.name} has stopped") from None
        if reply:
            self._unread.add(reply)


class Address(Generic[M]):
    """Everyone else's end. It stays valid while the actor restarts."""

    def __init__(self, mailbox: Mailbox[M]) -> None:
        self._mailbox = mailbox

    def tell(self, message: M, *, urgent: bool = False) -> None:
        """Queue `message`. An urgent one ignores the bound, yet keeps its place in line."""
        self._mailbox._put(message, None, urgent)

    def ask(self, question: Callable[[Reply[R]], M]) -> Reply[R]:
        """Queue the message that `question` builds around a fresh Reply, and return that Reply."""
        reply: Reply[R] = Reply()
        self._mailbox._put(question(reply), reply, urgent=False)
        return reply
