"""Runs a turn in a session that has no chat open, with Emacs standing by for its buffers."""

import contextlib

import trio

from actors.mailbox import ActorDead
from magent.acp.connection import Connection
from magent.config.errors import MagentError
from magent.content.events import Answer, Approval, Event, Inquiry, Outcome, Replies
from magent.editor.origin import Origin
from magent.runtime.mail.handle import SessionHandle, Ticket
from magent.runtime.mail.questions import Describe
from magent.runtime.overview.unread import BlindClient


class Bystander(BlindClient):
    """Questions wait until a chat takes the session over."""

    can_answer = True

    def __init__(self, connection: Connection) -> None:
        self._connection, self.editor = connection, connection.editor

    def show(self, event: Event) -> None:
        pass

    async def approve(self, approval: Approval) -> Answer:
        await trio.sleep_forever()

    async def inquire(self, inquiry: Inquiry) -> Replies:
        await trio.sleep_forever()

    async def join(self, session_id: str, origin: Origin) -> SessionHandle:
        """Open the session. One that has a client keeps it."""
        runtime = self._connection.runtime
        with contextlib.suppress(ActorDead):  # it was just closing
            session = runtime.sessions.get(session_id)
            if session and (await session.ask(Describe())).has_client:
                return session
        return await runtime.resume_session(session_id, self, origin)

    async def stay_for(self, session: SessionHandle, ticket: Ticket) -> Outcome:
        """The turn goes on if this is cancelled, as it is when Emacs leaves."""
        try:
            return await ticket.outcome_or_crash()
        finally:
            session.detach(self)

    def see_out(self, session: SessionHandle, ticket: Ticket) -> None:
        """Stay, without the caller. How the turn ends is for the list to show."""

        async def stay() -> None:
            with contextlib.suppress(MagentError):
                await self.stay_for(session, ticket)

        self._connection.nursery.start_soon(stay)
