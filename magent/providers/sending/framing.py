"""Cuts a response's body into the events that a decoder is fed."""

import contextlib
import struct
import zlib
from collections.abc import AsyncGenerator, AsyncIterator

import httpx
import msgspec
import trio
from httpx_sse import EventSource

from magent.providers import failures
from magent.providers.failures import ProviderError
from magent.providers.wire import Decoder

MAX_STREAM = 256 * 2**20
_MAX_ERROR = 2**16
_LINGER = 1  # seconds for the body to end after the reply has, so that its connection is kept
_EVENT_STREAM = "text/event-stream"
_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b":")
_PRELUDE = struct.Struct(">III")  # an AWS frame's length, that of its headers, and a checksum


async def read_stream(
    response: httpx.Response, decoder: Decoder, silence: trio.CancelScope, idle: float
) -> None:
    """Feed `decoder` the whole body. Only events that carry something put off `silence`."""
    if response.status_code != 200:
        body = await _up_to(_MAX_ERROR, response.aiter_bytes())
        raise failures.http_refusal(response.status_code, body.decode(errors="replace"))
    try:
        async with contextlib.aclosing(_source(response, decoder)) as events:
            async for data in events:
                if response.num_bytes_downloaded > MAX_STREAM:
                    raise _too_long()
                if data.strip() and not decoder.done and decoder.feed(data):
                    silence.relative_deadline = _LINGER if decoder.done else idle
    except msgspec.DecodeError as error:
        raise ProviderError(f"an event is unreadable: {error}", trouble="passing") from None


def _source(response: httpx.Response, decoder: Decoder) -> AsyncGenerator[str, None]:
    label = response.headers.get("content-type", "")
    if decoder.framing == "lines":
        return _lines(response)
    if decoder.framing == "aws" and "amazon.eventstream" in label:
        return _aws_frames(response)
    return _events(response) if _EVENT_STREAM in label else _unlabelled(response, decoder)


async def _events(response: httpx.Response) -> AsyncGenerator[str, None]:
    async with contextlib.aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            yield event.data


async def _unlabelled(response: httpx.Response, decoder: Decoder) -> AsyncGenerator[str, None]:
    """ChatGPT streams with no content type, and some gateways answer all at once."""
    chunks, start = response.aiter_bytes(), b""
    async for chunk in chunks:
        if len(start := (start + chunk).lstrip()) >= max(map(len, _FIELDS)):
            break

    async def body() -> AsyncIterator[bytes]:
        yield start
        async for chunk in chunks:
            yield chunk

    if start.startswith(_FIELDS):
        labelled = httpx.Response(200, headers={"content-type": _EVENT_STREAM}, content=body())
        async with contextlib.aclosing(_events(labelled)) as events:
            async for data in events:
                yield data
        return
    if len(whole := await _up_to(MAX_STREAM, body())) > MAX_STREAM:
        raise _too_long()
    text = whole.decode(errors="replace")
    if not (text.startswith(("{", "[")) and decoder.feed_whole(text)):
        raise ProviderError(
            f"the answer is no model's reply. Check base_url and api. It is: {text[:_MAX_ERROR]}",
            remedies=(failures.VERSIONED_PATH,),
        )


async def _lines(response: httpx.Response) -> AsyncGenerator[str, None]:
    pending = ""
    async for text in response.aiter_text():
        *lines, pending = (pending + text).split("\n")  # `aiter_lines` also splits at U+2028
        for line in lines:
            yield line
    yield pending


async def _aws_frames(response: httpx.Response) -> AsyncGenerator[str, None]:
    """Each frame as a JSON object, with its payload under the name of its type."""
    pending = bytearray()
    async for chunk in response.aiter_bytes():
        pending += chunk
        while len(pending) >= _PRELUDE.size:
            length, header_length, checksum = _PRELUDE.unpack_from(pending)
            if checksum != zlib.crc32(pending[:8]) or not _PRELUDE.size < length <= MAX_STREAM:
                raise msgspec.DecodeError("a frame is damaged")
            if len(pending) < length:
                break
            frame = bytes(pending[_PRELUDE.size : length - 4])  # it ends in another checksum
            del pending[:length]
            name = msgspec.json.encode(_frame_type(frame[:header_length])).decode()
            yield f"{{{name}:{frame[header_length:].decode(errors='replace') or '{}'}}}"


def _frame_type(headers: bytes) -> str:
    """A header is its name, the byte 7 if it is text, two bytes of length, and its value."""
    for name in (b":event-type", b":exception-type"):
        if value := headers.partition(name + b"\x07")[2]:
            return value[2 : 2 + int.from_bytes(value[:2])].decode(errors="replace")
    return "unknownException"


async def _up_to(size: int, chunks: AsyncIterator[bytes]) -> bytearray:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > size:
            break
    return body


def _too_long() -> ProviderError:
    return ProviderError(f"the reply is over {MAX_STREAM >> 20} MiB")
