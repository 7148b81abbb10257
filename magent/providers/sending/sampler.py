"""Sends a request, streams its reply, and tries again when that can help."""

import contextlib
import functools
import ssl
from collections.abc import AsyncIterator, Callable

import httpx
import trio
from msgspec.structs import replace

from magent.content.blocks import Text
from magent.content.messages import AssistantMessage, UserMessage
from magent.editor.protocol import Editor
from magent.providers import failures, prices
from magent.providers.failures import ProviderError
from magent.providers.history import images_in
from magent.providers.quirks import remedies
from magent.providers.request import RELAY, Listener, Model, Request
from magent.providers.sending.framing import read_stream
from magent.providers.sending.http import Clients, new_post
from magent.providers.sending.retries import Patience, persist
from magent.providers.sending.think_tags import ThinkTags
from magent.providers.wire import find_wire

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class Sampler:
    def __init__(self) -> None:
        self._clients = Clients()
        # The last that Emacs gave for each gptel model, so that work goes on after it has left.
        self.exported: dict[str, Model] = {}
        self._remedies: dict[tuple[str, str], tuple[str, ...]] = {}  # that worked, for each model

    async def aclose(self) -> None:
        await self._clients.aclose()

    async def sample(
        self,
        request: Request,
        listener: Listener,
        patience: Patience,
        retrying: Callable[[str], None],
        editor: Editor,
    ) -> AssistantMessage:
        """The whole reply, priced. After `retrying` is called, it starts afresh."""
        model = request.model
        applied = self._remedies.get((model.name, model.url), ())
        while True:
            sent = remedies.remedied(request, applied)
            attempt = functools.partial(self._attempt, sent, listener, patience.idle, editor)
            try:
                reply = await persist(attempt, patience, retrying)
                break
            except ProviderError as error:
                if not (remedy := remedies.first_untried(sent, error.remedies)):
                    raise
                applied += (remedy,)
                retrying(f"{error}\n{remedies.notice(remedy)}")
        self._remedies[model.name, model.url] = applied
        usage = reply.usage and await prices.priced(model, reply.usage)
        return replace(reply, model=model.name, usage=usage)

    async def _attempt(
        self, request: Request, listener: Listener, idle: float, editor: Editor
    ) -> AssistantMessage:
        model, tags = request.model, ThinkTags(listener)
        try:
            if model.api == RELAY:
                from magent.providers.sending.relay import relay  # noqa: PLC0415

                return tags.finish(await relay(request, tags, idle, editor))
            return tags.finish(await self._post(request, tags, idle))
        except ProviderError as error:
            words = f"{model.name} failed: {failures.without_secrets(str(error), model)}"
            if cure := failures.advice(error):
                words += f"\n{cure}"
            elif error.code == "unauthorized":
                words += "\nCheck the key. `magent models` shows where it comes from."
            error.args = (words,)
            raise error from None

    async def _post(self, request: Request, listener: Listener, idle: float) -> AssistantMessage:
        model = request.model
        wire = find_wire(model.api)
        body, stamp = wire.encode(request)
        decoder = wire.Decoder(listener)
        headers = {**wire.HEADERS, **model.headers, **_describing(request)}
        response = None
        try:
            with trio.move_on_after(idle) as silence:
                try:
                    async with self._open(model, headers, body) as response:
                        prices.prepare(model)
                        await read_stream(response, decoder, silence, idle)
                except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
                    if not decoder.done:
                        raise _transport_failure(error, model) from None
            if silence.cancelled_caught and not decoder.done:
                raise ProviderError(f"nothing arrived for {idle:g} s", trouble="silent")
            reply = decoder.reply()
        except ProviderError as error:
            if response:
                failures.heed(error, response.headers)
            raise
        return replace(reply, native=reply.native and {"stamp": stamp, "parts": reply.native})

    @contextlib.asynccontextmanager
    async def _open(
        self, model: Model, headers: dict[str, str], body: list[bytes]
    ) -> AsyncIterator[httpx.Response]:
        if model.curl:
            from magent.providers.sending import curl  # noqa: PLC0415

            async with curl.post(model.curl, model.url, headers, body) as response:
                yield response
            return
        async with self._clients.lend(model.url) as client:
            with new_post(model.url, headers, body) as post:
                response = await _send(client, post)
            async with contextlib.aclosing(response):
                yield response


def _describing(request: Request) -> dict[str, str]:
    """The headers that depend on what is sent. Copilot bills each request that a user began."""
    facts, headers = request.model.facts, {}
    if facts.initiator_header:
        headers[facts.initiator_header] = "user" if _follows_typing(request) else "agent"
    if facts.image_header and any(images_in(request.messages)):
        headers[facts.image_header] = "true"
    return headers


def _follows_typing(request: Request) -> bool:
    for message in reversed(request.messages):
        if request.automatic or not isinstance(message, UserMessage):
            break
        if any(isinstance(block, Text) for block in message.blocks):
            return True
    return False


async def _send(client: httpx.AsyncClient, post: httpx.Request) -> httpx.Response:
    try:
        return await client.send(post, stream=True)
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
        # Servers close a kept connection just as it is used again. That is not worth a notice.
        return await client.send(post, stream=True)


def _transport_failure(error: Exception, model: Model) -> ProviderError:
    words = str(error) or type(error).__name__
    if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        passing = isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)
        return ProviderError(words, trouble="passing" if passing else None)
    address = httpx.URL(model.url)
    words = f"cannot connect to {address.netloc.decode()}: {words}."
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ProviderError(
                f"{words} {cause.verify_message}. To trust another authority, set SSL_CERT_FILE."
            )
        if isinstance(cause, ssl.SSLError) and "WRONG_VERSION_NUMBER" in str(cause):
            return ProviderError(f"{words} It does not speak TLS. Try http:// in its address.")
        cause = cause.__cause__ or cause.__context__
    if address.host in _THIS_MACHINE:  # so waiting for a network would not help
        return ProviderError(f"{words} Is the server running?", trouble="silent")
    return ProviderError(words, trouble="offline")
