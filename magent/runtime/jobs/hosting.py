"""A session that runs under another, and reaches the user and Emacs through it."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, TypeVar

import trio
from msgspec.structs import replace

from actors.mailbox import ActorDead
from magent.content.events import Answer, Approval, Event, Outcome
from magent.editor.protocol import Editor, EditorRequest
from magent.ledger.thread import Thread, new_header
from magent.runtime.link import Link
from magent.runtime.mail.handle import SessionHandle, Ticket
from magent.runtime.mail.messages import TurnRequest

if TYPE_CHECKING:
    from magent.runtime.session.state import SessionState

R = TypeVar("R")
Show = Callable[[Event], None]


class _Relay:
    """A child's client: its parent. Questions go up under the child's name."""

    def __init__(self, parent: Link, name: str, show: Show) -> None:
        self._parent, self._name, self._show = parent, name, show

    @property
    def editor(self) -> Editor | None:
        return self._parent.editor

    def show(self, event: Event) -> None:
        self._show(event)

    async def approve(self, approval: Approval) -> Answer:
        asker = " › ".join(filter(None, (self._name, approval.asker)))
        return await self._parent.approve(replace(approval, asker=asker))


class ChildLink(Link):
    def __init__(self, parent: "SessionState", name: str, show: Show) -> None:
        super().__init__(_Relay(parent.link, name, show), parent.origin)
        self.parent = parent

    async def ask(self, request: EditorRequest[R], seconds: float = 10) -> R:
        return await self.parent.link.ask(request, seconds)  # only the root hears Emacs return


def ancestry(state: "SessionState") -> "list[SessionState]":
    """This session, then each that it runs under. The root comes last."""
    link = state.link
    return [state, *ancestry(link.parent)] if isinstance(link, ChildLink) else [state]


def new_child(parent: "SessionState", title: str) -> Thread:
    """An empty thread in the parent's project, with the parent's choices."""
    header = parent.thread.header
    fields = {"kind": "child", "parent_id": header.id, "title": title, "options": header.options}
    return Thread(parent.runtime.store, new_header(header.scope, **fields))


@contextlib.asynccontextmanager
async def open_child(
    parent: "SessionState", thread: Thread | str, name: str, show: Show = lambda event: None
) -> AsyncIterator[SessionHandle]:
    """Host a new thread, or a stored one's id. Leaving the block ends all that it started."""
    async with trio.open_nursery() as nursery:
        yield parent.runtime.host(thread, ChildLink(parent, name, show), owner=nursery)
        nursery.cancel_scope.cancel()


async def outcome_of(ticket: Ticket) -> Outcome:
    """A child that crashes has failed. It does not take its parent with it."""
    try:
        return await ticket.outcome
    except ActorDead as error:
        return Outcome("failed", f"The {error}.", "crashed")


async def run_in_child(
    parent: "SessionState", name: str, request: TurnRequest, show: Show = lambda event: None
) -> Outcome:
    """Run one turn in a session of its own, with empty history. Cancelling ends it."""
    async with open_child(parent, new_child(parent, name), name, show) as session:
        return await outcome_of(session.submit(request))
