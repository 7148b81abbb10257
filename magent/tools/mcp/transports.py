"""The streams that the SDK's client speaks over."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import anyio
import httpx2
import trio
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from magent.tools.mcp.launch import ServerLaunch
from magent.tools.mcp.program import MAX_MESSAGE, ServerProcess, check_size

_MAX_UNREAD = 4096

Streams = tuple[Any, Any]


def open_transport(
    launch: ServerLaunch, program: ServerProcess | None, auth: httpx2.Auth | None
) -> contextlib.AbstractAsyncContextManager[Streams]:
    return _over_stdio(program) if program else _over_http(launch, auth)


@contextlib.asynccontextmanager
async def _over_http(launch: ServerLaunch, auth: httpx2.Auth | None) -> AsyncIterator[Streams]:
    url = launch.config.url or ""
    bearer = {"Authorization": f"Bearer {launch.key}"} if launch.key else {}
    headers = bearer | launch.config.headers
    http = await trio.to_thread.run_sync(
        lambda: httpx2.AsyncClient(
            headers=headers | {"Accept-Encoding": "identity"},  # so that its size can be counted
            auth=auth,
            timeout=httpx2.Timeout(None, connect=30),
            event_hooks={"response": [_bound]},
        )
    )
    if launch.config.transport == "sse":
        async with sse_client(
            url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=MAX_MESSAGE
        ) as streams:
            yield streams
        return
    async with (
        http,
        streamable_http_client(url, http_client=http, max_sse_event_size=MAX_MESSAGE) as streams,
    ):
        yield streams


async def _bound(response: httpx2.Response) -> None:
    """The SDK bounds each event of a stream, but reads any other body whole."""
    is_events = response.headers.get("content-type", "").lower().startswith("text/event-stream")
    if isinstance(response.stream, httpx2.AsyncByteStream) and not (
        is_events and response.is_success
    ):
        response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async with contextlib.aclosing(aiter(self._body)) as pieces:  # type: ignore[type-var]
            async for piece in pieces:
                check_size(size := size + len(piece))
                yield piece

    async def aclose(self) -> None:
        await self._body.aclose()


@contextlib.asynccontextmanager
async def _over_stdio(program: ServerProcess) -> AsyncIterator[Streams]:
    heard, incoming = anyio.create_memory_object_stream[SessionMessage](_MAX_UNREAD)
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()

    def hear(line: bytes) -> None:
        # Many servers also print banners here.
        with contextlib.suppress(ValueError, anyio.BrokenResourceError, anyio.ClosedResourceError):
            heard.send_nowait(SessionMessage(jsonrpc_message_adapter.validate_json(line)))

    async def say() -> AsyncIterator[bytes]:
        with to_say:
            async for each in to_say:
                yield each.message.model_dump_json(by_alias=True, exclude_unset=True).encode()

    with heard, incoming, outgoing:
        program.attach(say(), hear)
        yield incoming, outgoing
