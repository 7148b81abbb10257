"""Sends a request, streams its reply, and tries again when that can help."""

import contextlib
import ssl
from collections.abc import AsyncGenerator, Callable

import httpx
import msgspec
import trio
from httpx_sse import EventSource
from msgspec.structs import replace

from magent.content.messages import AssistantMessage
from magent.editor.protocol import Editor
from magent.providers import failures, prices
from magent.providers.failures import ProviderError
from magent.providers.http import Clients, new_post
from magent.providers.relay import relay
from magent.providers.request import RELAY, Listener, Model, Request
from magent.providers.retries import Patience, persist
from magent.providers.wire import Decoder, find_wire

MAX_STREAM = 256 * 2**20
_MAX_ERROR = 2**16
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_LINGER = 1  # seconds for the body to end after the reply has, so that its connection is kept


class Sampler:
    def __init__(self) -> None:
        self._clients = Clients()
        # The last that Emacs gave for each gptel model, so that work goes on after it has left.
        self.exported: dict[str, Model] = {}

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

        async def attempt() -> AssistantMessage:
            try:
                if model.api == RELAY:
                    return await relay(request, listener, patience.idle, editor)
                return await self._post(request, listener, patience.idle)
            except ProviderError as error:
                words = f"{model.name} failed: {failures.without_secrets(str(error), model)}"
                if error.code == "unauthorized":
                    words += "\nCheck the key. `magent models` shows where it comes from."
                error.args = (words,)
                raise error from None

        reply = await persist(attempt, patience, retrying)
        usage = reply.usage and await prices.priced(model, reply.usage)
        return replace(reply, model=model.name, usage=usage)

    async def _post(self, request: Request, listener: Listener, idle: float) -> AssistantMessage:
        model = request.model
        wire = find_wire(model.api)
        body, stamp = wire.encode(request)
        decoder = wire.Decoder(listener)
        headers = {**wire.HEADERS, **model.headers}
        response = None
        try:
            with trio.move_on_after(idle) as silence:
                try:
                    async with self._clients.lend(model.url) as client:
                        with new_post(model.url, headers, body) as post:
                            response = await _send(client, post)
                        async with contextlib.aclosing(response):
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


async def _send(client: httpx.AsyncClient, post: httpx.Request) -> httpx.Response:
    try:
        return await client.send(post, stream=True)
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
        # Servers close a kept connection just as it is used again. That is not worth a notice.
        return await client.send(post, stream=True)


async def read_stream(
    response: httpx.Response, decoder: Decoder, silence: trio.CancelScope, idle: float
) -> None:
    """Feed `decoder` the whole body. Only events that carry something put off `silence`."""
    if response.status_code != 200:
        raise failures.http_refusal(response.status_code, await _beginning(response))
    if decoder.framing == "lines":
        source = _lines(response)
    elif "text/event-stream" in response.headers.get("content-type", ""):
        source = _events(response)
    else:
        body = await _beginning(response)
        raise ProviderError(f"the answer is no event stream. Check base_url and api. It is: {body}")
    async with contextlib.aclosing(source) as events:
        async for data in events:
            if response.num_bytes_downloaded > MAX_STREAM:
                raise ProviderError(f"the reply is over {MAX_STREAM >> 20} MiB")
            try:
                if data.strip() and not decoder.done and decoder.feed(data):
                    silence.relative_deadline = _LINGER if decoder.done else idle
            except msgspec.DecodeError as error:
                raise ProviderError(f"an event is unreadable: {error}", trouble="passing") from None


async def _events(response: httpx.Response) -> AsyncGenerator[str, None]:
    async with contextlib.aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            yield event.data


async def _lines(response: httpx.Response) -> AsyncGenerator[str, None]:
    pending = ""
    async for text in response.aiter_text():
        *lines, pending = (pending + text).split("\n")  # `aiter_lines` also splits at U+2028
        for line in lines:
            yield line
    yield pending


async def _beginning(response: httpx.Response) -> str:
    body = b""
    async for chunk in response.aiter_bytes():
        if len(body := body + chunk) > _MAX_ERROR:
            break
    return body.decode(errors="replace")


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
