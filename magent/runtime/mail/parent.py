"""A child session's one tie to the session that it runs under."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from magent.config.paths import Paths
from magent.content.events import Answer, Approval, Event, Inquiry, Replies
from magent.editor.protocol import Editor, EditorRequest
from magent.ledger.store import Store
from magent.permissions.grants import Grant, StoredGrants
from magent.runtime.link import Link
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.messages import AddGrants
from magent.workspace.undo.recorder import Recorder

R = TypeVar("R")


class Parent(Struct, frozen=True, eq=False):
    """It is the child's client, and passes the child's questions up to the user."""

    session: SessionHandle
    link: Link
    child_name: str
    listener: Callable[[Event], None] | None = None  # hears the child's events
    is_agent: bool = False  # the child is a spawned agent, not an Action or one of its Steps
    recorder: Recorder | None = None  # of the turn that the child's changes count towards

    @property
    def editor(self) -> Editor | None:
        return self.link.editor

    def show(self, event: Event) -> None:
        if self.listener:
            self.listener(event)

    async def approve(self, approval: Approval) -> Answer:
        return await self.link.approve(replace(approval, asker=self._named(approval.asker)))

    @property
    def can_answer(self) -> bool:
        return self.link.can_answer

    async def inquire(self, inquiry: Inquiry) -> Replies:
        return await self.link.inquire(replace(inquiry, asker=self._named(inquiry.asker)))

    def _named(self, descendant: str | None) -> str:
        return " › ".join(filter(None, (self.child_name, descendant)))


class ChildLink(Link):
    def __init__(self, parent: Parent) -> None:
        super().__init__(parent, parent.link.origin)
        self._upstream = parent.link

    async def ask(self, request: EditorRequest[R], seconds: float = 10) -> R:
        return await self._upstream.ask(request, seconds)  # only the root hears Emacs return


class InheritedGrants(StoredGrants):
    """The root session's. A child adds to them by a message."""

    def __init__(self, paths: Paths, store: Store, root: SessionHandle) -> None:
        super().__init__(paths, root.scope, store, root.id)
        self._root = root

    def add(self, *grants: Grant) -> None:
        self._root.tell(AddGrants(grants))
