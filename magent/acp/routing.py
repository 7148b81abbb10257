"""What a method that clients can call is written with."""

import inspect
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field

from magent.acp.connection import Connection
from magent.acp.transport.peer import OpenRequest
from magent.config.scope import Scope, find_scope
from magent.editor.origin import Origin


class ClientRequest(Struct, frozen=True):
    connection: Connection
    exchange: OpenRequest


class _Meta(Struct, frozen=True):
    magent: Origin | None = None


class Params(Struct, frozen=True, rename="camel", kw_only=True):
    meta: _Meta | None = field(name="_meta", default=None)

    @property
    def sent_origin(self) -> Origin | None:
        """Only Emacs sends one."""
        return self.meta.magent if self.meta else None

    @property
    def origin(self) -> Origin:
        return self.sent_origin or Origin()


class FolderParams(Params, frozen=True):
    cwd: str

    @property
    def scope(self) -> Scope:
        return find_scope(self.cwd, self.origin.is_project)


class SessionParams(Params, frozen=True):
    session_id: str


class Route(Struct, frozen=True):
    method: str
    params: type
    handler: Callable[[ClientRequest, Any], Any]


def method(name: str) -> Callable[[Callable[[ClientRequest, Any], Any]], Route]:
    """Serve `name` with a function of a Request and a Struct of parameters.

    A plain function runs before the next message is read. It may return an awaitable.
    """

    def route(handler: Callable[[ClientRequest, Any], Any]) -> Route:
        return Route(name, inspect.get_annotations(handler)["params"], handler)

    return route
