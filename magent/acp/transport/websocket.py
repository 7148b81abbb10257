"""ACP over a loopback WebSocket, for clients that hold the token."""

import contextlib
import hmac
import logging
import math
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable

import trio
from trio_websocket import (
    ConnectionClosed,
    WebSocketConnection,
    WebSocketRequest,
    wrap_server_stream,
)
from wsproto.frame_protocol import FrameProtocol

from magent.acp.transport.jsonrpc import MAX_MESSAGE
from magent.acp.transport.peer import Transport
from magent.editor.protocol import ClientGone

PATH = "/acp"
_HANDSHAKE_SECONDS = 60
_READ_SIZE = 2**18

log = logging.getLogger(__name__)


class _SharedStream(trio.abc.Stream):
    """A socket that two tasks write whole frames to: trio-websocket's, and our writer."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream, self._sending = stream, trio.StrictFIFOLock()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        async with self._sending:
            await self._stream.send_all(data)

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        received = await self._stream.receive_some(max_bytes)
        # Emacs holds a message back until its last is acknowledged, which Linux puts off for 40 ms.
        if sys.platform == "linux":
            self._stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        return received

    async def aclose(self) -> None:
        await self._stream.aclose()


class _WebSocketTransport:
    def __init__(self, connection: WebSocketConnection, stream: _SharedStream) -> None:
        self._connection, self._stream = connection, stream
        self._frame = FrameProtocol(client=False, extensions=[]).send_data

    async def messages(self) -> AsyncIterator[str | bytes]:
        with contextlib.suppress(ConnectionClosed):
            while True:
                yield await self._connection.get_message()

    async def send(self, messages: list[bytes]) -> None:
        """In one write. With a write for each, loading a long session takes twice as long."""
        if self._connection.closed:
            raise ClientGone
        try:
            await self._stream.send_all(b"".join(self._frame(m.decode()) for m in messages))
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            raise ClientGone from None


async def serve_websocket(
    listener: socket.socket, token: str, serve: Callable[[Transport], Awaitable[None]]
) -> None:
    async def admit(accepted: trio.SocketStream) -> None:
        stream = _SharedStream(accepted)
        try:
            async with trio.open_nursery() as nursery:
                nursery.cancel_scope.relative_deadline = _HANDSHAKE_SECONDS
                request = await wrap_server_stream(
                    nursery,
                    stream,
                    max_message_size=MAX_MESSAGE,
                    receive_buffer_size=_READ_SIZE,
                )
                if status := _refusal(request, token):
                    await request.reject(status)
                else:
                    connection = await request.accept()
                    nursery.cancel_scope.deadline = math.inf
                    await serve(_WebSocketTransport(connection, stream))
                    nursery.cancel_scope.relative_deadline = 1
                    await connection.aclose()
                nursery.cancel_scope.cancel()
        except Exception:  # or it would stop the server, and drop every other client
            log.exception("a connection failed")

    await trio.serve_listeners(
        admit, [trio.SocketListener(trio.socket.from_stdlib_socket(listener))]
    )


def _refusal(request: WebSocketRequest, token: str) -> int | None:
    headers = {name.lower(): value for name, value in request.headers}
    if b"origin" in headers:  # only browsers send one, and any web page can reach loopback
        return 403
    if not hmac.compare_digest(headers.get(b"authorization", b""), f"Bearer {token}".encode()):
        return 401
    return None if request.path == PATH else 404
