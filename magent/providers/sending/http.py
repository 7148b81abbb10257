"""HTTP clients that keep their connections between requests."""

import contextlib
import functools
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator

import httpx
import trio

from magent.config.errors import SettingsError
from magent.version import VERSION

_IDLE_CLIENTS = 128
HEADERS = {"content-type": "application/json", "accept": "*/*", "user-agent": f"magent/{VERSION}"}
_TIMEOUT = httpx.Timeout(None, connect=30).as_dict()
_parsed = functools.lru_cache(64)(httpx.URL)


class _Body:
    """Unlike a generator, it can be sent again."""

    def __init__(self, pieces: list[bytes]) -> None:
        self._pieces = pieces

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for piece in self._pieces:
            yield piece


@contextlib.contextmanager
def new_post(url: str, headers: dict[str, str], body: list[bytes]) -> Iterator[httpx.Request]:
    """Quicker than `build_request`, which parses the URL again and merges cookies.

    `body` is emptied afterwards. httpx ties a request and its response in a cycle, which would
    keep each body in memory until the garbage collector next came by.
    """
    try:
        yield httpx.Request(
            "POST",
            _parsed(url),
            headers=HEADERS | headers | {"content-length": str(sum(map(len, body)))},
            content=_Body(body),
            extensions={"timeout": _TIMEOUT},
        )
    finally:
        body.clear()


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
        client = idle.pop() if idle else await _open(secure)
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


async def _open(secure: bool) -> httpx.AsyncClient:
    try:
        return httpx.AsyncClient(
            verify=await trio.to_thread.run_sync(_tls, True) if secure else _tls(False),
            limits=httpx.Limits(keepalive_expiry=60),
        )
    except OSError as error:
        raise SettingsError(
            f"Cannot read the certificates that SSL_CERT_FILE names: {error}."
        ) from None
    except (ValueError, httpx.InvalidURL):  # its words would show the proxy's password
        raise SettingsError(
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY is not valid. "
            "A proxy's address starts with http://, https:// or socks5://."
        ) from None


async def _close(client: httpx.AsyncClient) -> None:
    with trio.move_on_after(1, shield=True):
        await client.aclose()
