"""One HTTP exchange with a server that is not trusted to be brief."""

import contextlib
import zlib
from collections.abc import AsyncIterator, Iterator

import httpx
import trio

from magent.config.errors import MagentError
from magent.version import VERSION

_HEADERS = {"user-agent": f"Mozilla/5.0 (compatible; Magent/{VERSION})", "accept-encoding": "gzip"}
_GZIP = 16 + zlib.MAX_WBITS


@contextlib.asynccontextmanager
async def exchange(
    request: httpx.Request, name: str, direct: bool = False
) -> AsyncIterator[httpx.Response]:
    """The response, with its body unread. Errors call the server `name`; `direct` uses no proxy."""
    request.headers.update(_HEADERS)

    def make_client() -> httpx.AsyncClient:  # loading the certificates takes 20 ms
        return httpx.AsyncClient(
            verify=httpx.create_ssl_context(),
            trust_env=not direct,
            timeout=httpx.Timeout(None, connect=10),
        )

    try:
        async with await trio.to_thread.run_sync(make_client) as client:
            request.extensions["timeout"] = client.timeout.as_dict()
            response = await client.send(request, stream=True)
            async with contextlib.aclosing(response):
                yield response
    except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
        unreached = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        raise MagentError(
            f"The request to {name} failed: {_root_cause(error)}.",
            "unreachable" if unreached else "network",
        ) from None


def _root_cause(error: BaseException) -> str:
    """Under Trio, httpx's own errors say nothing of a bad certificate."""
    inner = error.__cause__ or error.__context__
    if not str(error) and isinstance(inner, Exception):
        return _root_cause(inner)
    return str(error) or type(error).__name__


async def read_body(response: httpx.Response, limit: int, name: str) -> bytes:
    """At most `limit` bytes, counted as they unpack: httpx would unpack a bomb whole."""
    encoding = response.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise MagentError(f"{name} answered in the encoding {encoding!r}, unasked.", "network")
    gzip = None if encoding == "identity" else zlib.decompressobj(_GZIP)
    body = bytearray()
    async for piece in response.aiter_raw():
        body += gzip.decompress(piece, limit + 1 - len(body)) if gzip else piece
        if len(body) > limit:
            raise MagentError(f"{name} sent more than {limit // 2**20} MB.", "too_large")
        if gzip and gzip.eof:
            break
    if gzip and not gzip.eof:
        raise MagentError(f"The answer from {name} is cut off. Try again.", "network")
    return bytes(body)


def check_status(response: httpx.Response, name: str) -> None:
    if not response.is_success:
        moved = f", for {response.headers['location']}" if response.has_redirect_location else ""
        status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        raise MagentError(f"{name} answered {status.strip()}{moved}.", "http_status")


@contextlib.contextmanager
def time_limit(seconds: float, what: str) -> Iterator[trio.CancelScope]:
    with trio.move_on_after(seconds) as scope:
        yield scope
    if scope.cancelled_caught:
        raise MagentError(f"{what} took more than {seconds:g} s, and was stopped.", "timeout")


def web_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(text) if base else httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise MagentError(f"{text[:200]!r} is not an http:// or https:// URL.", "invalid_url")
