"""One prompt that a Python program has sent: its events, and how it ended."""

from collections import deque
from typing import Self

import trio

from magent.config.errors import MagentError
from magent.content.events import Event, Outcome
from magent.runtime.mail.handle import SessionHandle, Ticket

MAX_UNREAD = 100_000


class Submission:
    """Iterate over it for its events. It runs whether or not anyone does."""

    def __init__(self, session: SessionHandle, ticket: Ticket) -> None:
        self._session, self._ticket = session, ticket
        self._unread: deque[Event] = deque()
        self._overflowed = False
        self._waiting = trio.CancelScope()

    @property
    def done(self) -> bool:
        return self._ticket.outcome.settled

    def abort(self) -> None:
        """End it and all that it started. The session's other submissions go on."""
        self._session.abort(self._ticket.id)

    async def outcome(self) -> Outcome:
        """How it ended. A failure is an Outcome too."""
        try:
            return await self._ticket.outcome_or_crash()
        except MagentError as refusal:
            return Outcome("failed", str(refusal), refusal.code)

    async def text(self) -> str:
        """The answer. Raises MagentError if there is none."""
        outcome = await self.outcome()
        if outcome.status == "failed":
            raise MagentError(outcome.text, outcome.code or "error")
        if outcome.status != "completed":
            raise MagentError("The submission was aborted before it had an answer.", "aborted")
        return outcome.text

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        await trio.lowlevel.checkpoint()
        while not self._unread:
            if self._overflowed:
                raise MagentError(f"Over {MAX_UNREAD:,} events went unread. Read sooner.", "behind")
            if self.done:
                raise StopAsyncIteration
            with trio.CancelScope() as self._waiting:
                await self.outcome()
        return self._unread.popleft()

    def deliver(self, event: Event) -> None:
        self._overflowed |= len(self._unread) >= MAX_UNREAD
        if not self._overflowed:
            self._unread.append(event)
        self._waiting.cancel()
