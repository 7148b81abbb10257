"""A session's tie to its client. Clients come and go; the session waits for the next one."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Protocol, TypeGuard, TypeVar, cast

import trio
from msgspec.structs import replace

from magent.config.mcp import McpServer
from magent.content.events import Answer, Approval, Event, Inquiry, Replies, TakenOver
from magent.editor.origin import Origin
from magent.editor.protocol import ClientGone, Editor, EditorRequest
from magent.runtime.status import Publisher

R = TypeVar("R")


class Approver(Protocol):
    async def approve(self, approval: Approval) -> Answer: ...


class Client(Protocol):
    @property
    def editor(self) -> Editor | None:
        """The client's Emacs, if it is one."""

    def show(self, event: Event) -> None:
        """Must not wait: a slow client never holds up a turn."""

    async def approve(self, approval: Approval) -> Answer: ...


class Respondent(Client, Protocol):
    """A client that may have someone to answer the model's own questions."""

    @property
    def can_answer(self) -> bool: ...

    async def inquire(self, inquiry: Inquiry) -> Replies: ...


def _can_answer(client: Client | None) -> TypeGuard[Respondent]:
    return hasattr(client, "inquire") and cast(Respondent, client).can_answer


class Link:
    def __init__(self, client: Client | None, origin: Origin) -> None:
        self.client = client
        self.origin = origin  # the latest that a client sent
        self.mcp_servers: dict[str, McpServer] = {}  # those that the client brought
        self.status = Publisher()
        self.can_answer = _can_answer(client)  # as the latest client could, since it may return
        self._changed = trio.Event()
        self._asking = trio.StrictFIFOLock()
        self._attempt = trio.CancelScope()

    @property
    def editor(self) -> Editor | None:
        """Emacs, if one is attached now. A request goes to whichever is attached then."""
        return self if self.client and self.client.editor else None

    @property
    def open_questions(self) -> int:
        return self._asking.locked() + self._asking.statistics().tasks_waiting

    def attach(self, client: Client | None) -> None:
        """Hand the session, and any open question, to `client`."""
        if client is self.client:
            return
        if self.client and client:
            self.client.show(TakenOver())
        self.client = client
        self.can_answer = _can_answer(client) if client else self.can_answer
        self._attempt.cancel()
        self._changed.set()
        self._changed = trio.Event()

    def show(self, event: Event) -> None:
        self.status.follow(event)
        if self.client:
            self.client.show(event)

    async def approve(self, approval: Approval) -> Answer:
        return await self._until_answered(approval, lambda client: client.approve(approval))

    async def inquire(self, inquiry: Inquiry) -> Replies:
        async def put_to(client: Client) -> Replies:
            return await client.inquire(inquiry) if _can_answer(client) else None

        return await self._until_answered(inquiry, put_to)

    async def _until_answered(
        self, question: Approval | Inquiry, put_to: Callable[[Client], Awaitable[R]]
    ) -> R:
        """Ask one question at a time, for as long as it takes to get an answer."""
        with self.status.waiting(question.asker, question.use.title):
            async with self._asking:
                while True:
                    with trio.CancelScope() as self._attempt:
                        with contextlib.suppress(ClientGone):
                            if self.client:
                                return await put_to(self.client)
                        await trio.sleep_forever()

    async def ask(self, request: EditorRequest[R], seconds: float = 10) -> R:
        """Ask Emacs. With none attached this fails at once, unless the request `waits`."""
        while not (editor := self.client and self.client.editor):
            if not request.waits:
                raise ClientGone
            await self._changed.wait()
        return await editor.ask(request, seconds)


class SubmissionLink:
    """The link as one prompt or command uses it, so that each of its events names it."""

    def __init__(
        self, link: Link, submission: str | None, approver: Approver | None = None
    ) -> None:
        self.link, self.submission = link, submission
        self._approver = approver or link

    @property
    def origin(self) -> Origin:
        return self.link.origin

    @property
    def editor(self) -> Editor | None:
        return self.link.editor

    def show(self, event: Event) -> None:
        self.link.show(replace(event, submission=self.submission))

    async def approve(self, approval: Approval) -> Answer:
        return await self._approver.approve(approval)

    async def inquire(self, inquiry: Inquiry) -> Replies:
        return await self.link.inquire(inquiry)
