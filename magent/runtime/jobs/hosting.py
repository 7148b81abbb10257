"""Runs a session under another."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from typing import Protocol

import trio

from magent.ledger.model import Header
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.parent import Parent


class Host(Protocol):
    """The runtime, as far as those who start children need it."""

    @property
    def store(self) -> Store: ...

    @property
    def sessions(self) -> Mapping[str, SessionHandle]: ...

    def host_child(
        self, source: Thread | str, parent: Parent, owner: trio.Nursery
    ) -> SessionHandle: ...


def new_child(store: Store, parent: Header, title: str) -> Thread:
    """An empty thread in the parent's project, with the parent's choices."""
    fields = {"kind": "child", "parent_id": parent.id, "title": title, "options": parent.options}
    return Thread(store, new_header(parent.scope, **fields))


@contextlib.asynccontextmanager
async def open_child(
    host: Host, parent: Parent, source: Thread | str
) -> AsyncIterator[SessionHandle]:
    """Host a new thread, or a stored one's id. Leaving the block ends all that it started."""
    async with trio.open_nursery() as nursery:
        yield host.host_child(source, parent, nursery)
        nursery.cancel_scope.cancel()
