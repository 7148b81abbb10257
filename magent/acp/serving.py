"""Serves one client: each request goes to its function in `methods`."""

import functools
from typing import Any

import msgspec
import trio

from magent.acp import methods
from magent.acp.connection import Connection
from magent.acp.routing import ClientRequest, Route
from magent.acp.transport.peer import OpenRequest, Peer, Transport
from magent.config.discovery import import_all
from magent.config.errors import MagentError
from magent.runtime.runtime import Runtime


async def serve_connection(runtime: Runtime, transport: Transport) -> None:
    """Return when the client leaves."""
    async with trio.open_nursery() as nursery:
        connection = Connection(runtime, Peer(transport), nursery)
        try:
            await connection.peer.serve(functools.partial(_handle, connection))
        finally:
            connection.close()
            nursery.cancel_scope.cancel()


@functools.cache
def routes() -> dict[str, Route]:
    values = (value for module in import_all(methods) for value in vars(module).values())
    return {value.method: value for value in values if isinstance(value, Route)}


def _handle(connection: Connection, method: str, params: Any, exchange: OpenRequest) -> Any:
    if not (route := routes().get(method)):
        raise MagentError(f"Magent has no method {method}.", "unknown_method")
    try:
        arguments: Any = msgspec.convert(params or {}, route.params)
    except msgspec.ValidationError as error:
        raise MagentError(f"Bad parameters for {method}: {error}", "invalid") from None
    return route.handler(ClientRequest(connection, exchange), arguments)
