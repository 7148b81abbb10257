"""ACP over a loopback WebSocket, for clients that hold the token."""

import contextlib
import hmac
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection, WebSocketRequest, WebSocketServer

from magent.acp.jsonrpc import MAX_MESSAGE
from magent.acp.peer import Transport
from magent.editor.protocol import ClientGone

PATH = "/acp"
log = logging.getLogger(__name__)


class _WebSocketTransport:
    def __init__(self, connection: WebSocketConnection) -> None:
        self._connection = connection

    async def messages(self) -> AsyncIterator[str | bytes]:
        with contextlib.suppress(ConnectionClosed):
            while True:
                yield await self._connection.get_message()

    async def send(self, messages: list[bytes]) -> None:
        try:
            for message in messages:
                await self._connection.send_message(message.decode())
        except ConnectionClosed:
            raise ClientGone from None


async def serve_websocket(
    listener: socket.socket, token: str, serve: Callable[[Transport], Awaitable[None]]
) -> None:
    async def admit(request: WebSocketRequest) -> None:
        try:
            if status := _refusal(request, token):
                await request.reject(status)
            else:
                await serve(_WebSocketTransport(await request.accept()))
        except Exception:  # or it would stop the server, and drop every other client
            log.exception("a connection failed")

    listeners = [trio.SocketListener(trio.socket.from_stdlib_socket(listener))]
    server = WebSocketServer(admit, listeners, max_message_size=MAX_MESSAGE, disconnect_timeout=1)
    await server.run()


def _refusal(request: WebSocketRequest, token: str) -> int | None:
    headers = {name.lower(): value for name, value in request.headers}
    if b"origin" in headers:  # only browsers send one, and any web page can reach loopback
        return 403
    if not hmac.compare_digest(headers.get(b"authorization", b""), f"Bearer {token}".encode()):
        return 401
    return None if request.path == PATH else 404
