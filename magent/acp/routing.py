"""The table of methods that clients can call."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import Struct, field

from magent.acp import methods
from magent.acp.transport.peer import OpenRequest
from magent.config.discovery import import_all
from magent.config.errors import MagentError
from magent.editor.origin import Origin

if TYPE_CHECKING:
    from magent.acp.connection import Connection


class ClientRequest(Struct, frozen=True):
    connection: "Connection"
    exchange: OpenRequest


class _Meta(Struct, frozen=True):
    magent: Origin | None = None


class Params(Struct, frozen=True, rename="camel", kw_only=True):
    meta: _Meta | None = field(name="_meta", default=None)

    @property
    def origin(self) -> Origin | None:
        return self.meta.magent if self.meta else None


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


def find_route(name: str) -> Route:
    if name not in routes():
        raise MagentError(f"Magent has no method {name}.", "unknown_method")
    return routes()[name]


@functools.cache
def routes() -> dict[str, Route]:
    values = (value for module in import_all(methods) for value in vars(module).values())
    return {value.method: value for value in values if isinstance(value, Route)}
