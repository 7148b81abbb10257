"""HTTP clients that keep their connections between requests."""

import contextlib
import functools
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator

import httpx
import trio

_IDLE_CLIENTS = 128


@functools.cache
def _tls(needed: bool) -> ssl.SSLContext:
    # Loading the certificates takes 20 ms. A context without them refuses every server.
    return httpx.create_ssl_context() if needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Clients:
    """Lends each request a client of its own: one large httpx pool slows down as it grows."""

    def __init__(self) -> None:
        self._idle: dict[bool, list[httpx.AsyncClient]] = defaultdict(list)

    @contextlib.asynccontextmanager
    async def lend(self, url: str) -> AsyncIterator[httpx.AsyncClient]:
        secure = url.startswith("https:")
        idle = self._idle[secure]
        limits = httpx.Limits(keepalive_expiry=60)
        client = (
            idle.pop()
            if idle
            else httpx.AsyncClient(
                verify=_tls(secure), timeout=httpx.Timeout(None, connect=30), limits=limits
            )
        )
        try:
            yield client
        finally:
            if len(idle) < _IDLE_CLIENTS:
                idle.append(client)
            else:
                await _close(client)

    async def aclose(self) -> None:
        for idle in self._idle.values():
            while idle:
                await _close(idle.pop())


async def _close(client: httpx.AsyncClient) -> None:
    with trio.move_on_after(1, shield=True):
        await client.aclose()
