"""Sends one request and streams its reply."""

import contextlib

import httpx
import msgspec
import trio
from httpx_sse import EventSource

from magent.content.messages import AssistantMessage
from magent.content.text import one_line
from magent.providers.http import Clients
from magent.providers.request import Listener, ProviderError, Request
from magent.providers.wires import openai_chat


class Sampler:
    def __init__(self) -> None:
        self._clients = Clients()

    async def aclose(self) -> None:
        await self._clients.aclose()

    async def sample(self, request: Request, listener: Listener, idle: float) -> AssistantMessage:
        """The whole reply. A stream that fails, or is silent for `idle` seconds, raises."""
        try:
            with trio.move_on_after(idle) as silence:
                return await self._stream(request, listener, silence, idle)
            problem = f"nothing arrived for {idle:g} s"
        except (ProviderError, httpx.HTTPError, httpx.InvalidURL, msgspec.DecodeError) as error:
            problem = one_line(str(error) or type(error).__name__, 600)
        if key := request.model.key:
            problem = problem.replace(key, "<key>")
        raise ProviderError(f"{request.model.name} failed: {problem}")

    async def _stream(
        self, request: Request, listener: Listener, silence: trio.CancelScope, idle: float
    ) -> AssistantMessage:
        post = openai_chat.encode(request)
        decoder = openai_chat.Decoder(request.model, listener)
        headers = {"content-type": "application/json", **post.headers}
        async with (
            self._clients.lend(post.url) as client,
            client.stream("POST", post.url, headers=headers, content=post.body) as response,
        ):
            if response.status_code != 200:
                await response.aread()
                raise ProviderError(f"HTTP {response.status_code}: {response.text}")
            async with contextlib.aclosing(EventSource(response).aiter_sse()) as events:
                async for event in events:
                    if event.data:
                        silence.relative_deadline = idle
                        decoder.feed(event.data)
        return decoder.reply()
