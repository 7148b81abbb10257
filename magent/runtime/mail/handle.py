"""How everything outside a session talks to it."""

import contextlib
from collections.abc import Awaitable
from typing import TypeVar, cast

import trio
from msgspec import Struct

from actors.mailbox import ActorDead, Address, Reply
from magent.config.scope import Scope
from magent.content.blocks import Block
from magent.content.events import Outcome
from magent.content.ids import new_id
from magent.editor.origin import Origin
from magent.runtime.link import Client
from magent.runtime.mail import messages
from magent.runtime.mail.questions import Question, QuickQuestion, SlowQuestion
from magent.runtime.mail.requests import TurnRequest

R = TypeVar("R")


class Ticket(Struct, frozen=True):
    """A submission or invocation: `id` aborts it and names its events. Await its `outcome`."""

    id: str
    outcome: Reply[Outcome]

    async def outcome_or_crash(self) -> Outcome:
        """A session that is gone has failed. It does not take the asker with it."""
        try:
            return await self.outcome
        except ActorDead as error:
            return Outcome("failed", f"The {error}.", "crashed")


class SessionHandle:
    """Sending never waits, so messages arrive in the order in which the methods were called."""

    def __init__(
        self,
        id: str,
        scope: Scope,
        address: Address[messages.SessionMessage],
        root: "SessionHandle | None" = None,
        depth: int = 0,
    ) -> None:
        self.id, self.scope = id, scope
        self.depth = depth  # how many child agents there are from the root down to this one
        self.closed = trio.Event()
        self._address, self._root = address, root

    @property
    def root(self) -> "SessionHandle":
        """The session that the user talks to."""
        return self._root or self

    def submit(self, request: TurnRequest) -> Ticket:
        id = new_id()
        return Ticket(id, self._address.ask(lambda reply: messages.Submit(id, request, reply)))

    def invoke(
        self,
        name: str,
        invocation: messages.Invocable,
        origin: Origin | None = None,
        keeps_place: bool = False,
    ) -> Ticket:
        id = new_id()
        fields = id, name, invocation, origin, keeps_place
        return Ticket(id, self._address.ask(lambda reply: messages.Invoke(*fields, reply)))

    def steer(self, blocks: tuple[Block, ...]) -> Reply[bool]:
        return self._address.ask(lambda reply: messages.Steer(blocks, reply))

    def ask(self, question: Question[R]) -> Awaitable[R]:
        """The question is sent at once. Cancelling the wait also stops the work on its answer."""
        known, scope = cast(QuickQuestion | SlowQuestion, question), trio.CancelScope()
        reply: Reply[R] = self._address.ask(lambda reply: messages.Ask(known, scope, reply))

        async def answer() -> R:
            try:
                return await reply
            finally:
                scope.cancel()

        return answer()

    def attach(self, client: Client, origin: Origin, replay: bool = False) -> Reply[None]:
        return self._address.ask(lambda reply: messages.Attach(client, origin, replay, reply))

    def tell(self, message: messages.Told) -> None:
        """Skip the mailbox's bound: an abort must get through even when it is full."""
        with contextlib.suppress(ActorDead):  # then there is nothing left to stop or to update
            self._address.tell(message, urgent=True)

    def detach(self, client: Client) -> None:
        self.tell(messages.Detach(client))

    def abort(self, ticket_id: str | None = None) -> None:
        self.tell(messages.Abort(ticket_id))

    def close_if_abandoned(self) -> None:
        self.tell(messages.Close(only_if_abandoned=True))

    async def close(self) -> None:
        self.tell(messages.Close())
        await self.closed.wait()
