"""The streams that the SDK's client speaks over."""

import contextlib
import os
from collections.abc import AsyncIterator
from typing import Any

import anyio
import httpx2
import trio
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from magent.config.errors import MagentError
from magent.content.text import plain_output
from magent.tools.mcp.launch import Launch
from magent.workspace.process import run_process
from magent.workspace.protocol import Sink

MAX_MESSAGE = 32 * 2**20
_MAX_UNREAD = 4096
_LAST_WORDS = 2000

Streams = tuple[Any, Any]


def open_transport(launch: Launch) -> contextlib.AbstractAsyncContextManager[Streams]:
    return _over_http(launch) if launch.config.url else _over_stdio(launch)


@contextlib.asynccontextmanager
async def _over_http(launch: Launch) -> AsyncIterator[Streams]:
    url = launch.config.url or ""
    bearer = {"Authorization": f"Bearer {launch.key}"} if launch.key else {}
    headers = bearer | launch.config.headers
    http = await trio.to_thread.run_sync(
        lambda: httpx2.AsyncClient(
            headers=headers | {"Accept-Encoding": "identity"},  # so that its size can be counted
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
                _check_size(size := size + len(piece))
                yield piece

    async def aclose(self) -> None:
        await self._body.aclose()


def _check_size(size: int) -> None:
    if size > MAX_MESSAGE:
        raise MagentError(f"it sent a message of more than {MAX_MESSAGE // 2**20} MB")


@contextlib.asynccontextmanager
async def _over_stdio(launch: Launch) -> AsyncIterator[Streams]:
    """Not the SDK's own, which outlives a killed Magent and leaves the server's children."""
    heard, incoming = anyio.create_memory_object_stream[SessionMessage](_MAX_UNREAD)
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()
    unfinished = bytearray()

    def hear(piece: bytes) -> None:
        unfinished.extend(piece)
        _check_size(len(unfinished))
        if b"\n" in piece:
            *lines, unfinished[:] = unfinished.split(b"\n")
            for line in lines:  # many servers also print banners here
                with contextlib.suppress(ValueError, anyio.BrokenResourceError):
                    heard.send_nowait(SessionMessage(jsonrpc_message_adapter.validate_json(line)))

    async def say() -> AsyncIterator[bytes]:
        async for each in to_say:
            yield each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"

    with heard, incoming, outgoing, to_say:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_run, launch, say(), hear)
            yield incoming, outgoing
            nursery.cancel_scope.cancel()


async def _run(launch: Launch, stdin: AsyncIterator[bytes], stdout: Sink) -> None:
    config, last_words = launch.config, bytearray()

    def stderr(piece: bytes) -> None:
        last_words[:] = (last_words + piece)[-_LAST_WORDS:]

    launch.scratch.mkdir(0o700, parents=True, exist_ok=True)
    folder = launch.project if config.in_project and launch.project else str(launch.scratch)
    key = {config.api_key_env: launch.key} if config.api_key_env else {}
    argv = [os.path.expanduser(config.command or ""), *config.args]
    environment = {**launch.environment, **key, **config.env}
    ended = await run_process(argv, folder, environment, stdout, stderr, stdin)
    said = plain_output(last_words.decode(errors="replace")).strip()
    raise MagentError(f"it exited with status {ended.status}" + (said and f", saying:\n{said}"))
