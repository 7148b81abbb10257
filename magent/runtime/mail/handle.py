"""How everything outside a session talks to it."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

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

if TYPE_CHECKING:
    from magent.runtime.session.state import SessionState

T = TypeVar("T")


class Ticket(Struct, frozen=True):
    """A submission or invocation: `id` aborts it, and `outcome` can be awaited."""

    id: str
    outcome: Reply[Outcome]


class SessionHandle:
    """Sending never waits, so messages arrive in the order in which the methods were called."""

    def __init__(self, id: str, scope: Scope, address: Address[messages.SessionMessage]) -> None:
        self.id, self.scope = id, scope
        self.closed = trio.Event()
        self._address = address

    def submit(self, request: messages.TurnRequest) -> Ticket:
        id = new_id()
        return Ticket(id, self._address.ask(lambda reply: messages.Submit(id, request, reply)))

    def invoke(
        self,
        name: str,
        run: "Callable[[SessionState, str], Awaitable[Outcome]]",
        keeps_place: bool = False,
    ) -> Ticket:
        id = new_id()
        return Ticket(
            id, self._address.ask(lambda reply: messages.Invoke(id, name, run, reply, keeps_place))
        )

    def steer(self, blocks: tuple[Block, ...]) -> Reply[bool]:
        return self._address.ask(lambda reply: messages.Steer(blocks, reply))

    def consult(self, function: "Callable[[SessionState], T]") -> Reply[T]:
        return self._address.ask(lambda reply: messages.Consult(function, reply))

    async def perform(self, work: "Callable[[SessionState], Awaitable[T]]") -> T:
        """Run slower work on the session's state, as a task of that session."""
        reply: Reply[T] = Reply()

        async def run(state: "SessionState") -> None:
            try:
                reply.resolve(await work(state))
            except Exception as error:
                reply.fail(error)
            finally:
                reply.fail(ActorDead(f"session {self.id} has stopped"))

        await self.consult(lambda state: state.nursery.start_soon(run, state))
        return await reply

    def attach(self, client: Client, origin: Origin, replay: bool = False) -> Reply[None]:
        return self._address.ask(lambda reply: messages.Attach(client, origin, replay, reply))

    def detach(self, client: Client) -> None:
        self._insist(messages.Detach(client))

    def abort(self, ticket_id: str | None = None) -> None:
        self._insist(messages.Abort(ticket_id))

    def close_if_abandoned(self) -> None:
        self._insist(messages.Close(only_if_abandoned=True))

    async def close(self) -> None:
        self._insist(messages.Close())
        await self.closed.wait()

    def _insist(self, message: messages.SessionMessage) -> None:
        with contextlib.suppress(ActorDead):  # then there is nothing left to stop
            self._address.tell(message, urgent=True)
