"""A conversation as the bytes of some wire format. Only what is new gets encoded."""

import base64
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from magent.content.blocks import Block, Image, as_text
from magent.content.images import image_type
from magent.content.messages import AssistantMessage, Message, ToolUse, UserMessage
from magent.content.tools import NOT_RUN, ToolCall
from magent.providers.quirks.alternation import alternating, must_alternate
from magent.providers.request import Request
from magent.providers.tuning import merged, without
from magent.providers.wire import Json

Part = str | Image
_UNSEEN = "[an image that this model cannot take]"
PIECE = 2**18


class Answered(Struct, frozen=True):
    """A call and its result, ready to send."""

    call: ToolCall
    text: str
    images: list[Image]
    failed: bool

    def id(self, own: bool) -> str:
        """A model that gets its `own` native parts back needs the id that it gave the call."""
        return self.call.provider_id if own and self.call.provider_id else self.call.id

    @property
    def arguments(self) -> str:
        """Always an object: some servers parse the history, and broken JSON fails for ever."""
        try:
            msgspec.json.decode(self.call.arguments, type=dict)
        except (msgspec.DecodeError, RecursionError):
            return "{}"
        return self.call.arguments


class Exchange(Struct, frozen=True):
    """A reply and its calls. `native` is there only for the model that may have it back."""

    reply: AssistantMessage
    native: Any
    calls: list[Answered]

    @property
    def said(self) -> str:
        return "\n\n".join(t for t in (self.reply.commentary, self.reply.text) if t.strip())

    @property
    def pictures(self) -> list[Part]:
        """For formats whose results hold no images: a user message to follow them."""
        images = [image for answered in self.calls for image in answered.images]
        return ["[The images from the tool results above.]", *images] if images else []


class _Encoded(Struct, frozen=True):
    terms: tuple[bytes, int]  # all else that the bytes depend on
    later: list[Message]  # all but the first, which holds this and would make a cycle
    count: int
    pieces: tuple[bytes, ...]  # of items that each follow a comma; all but the last are full
    checksum: int


def encode_body(
    request: Request,
    head: Json,
    field: str,
    user: Callable[[list[Part]], Json],
    exchange: Callable[[Exchange], list[Json]],
    opening: Sequence[Json] = (),
) -> tuple[list[bytes], str]:
    """The body, in pieces that need no copying, and its stamp.

    History comes last, so that each body extends the one before.
    A reply's native parts are replayed only while their stamp holds. Where the model binds its
    thinking to all that came before, the stamp includes a checksum of exactly that.
    """
    if must_alternate(request.model.facts):
        request = replace(request, messages=alternating(request.messages))
    model, refusals, messages = request.model, request.refusals, list(request.messages)
    dialect = msgspec.json.encode((model.name, model.api, model.facts, refusals))
    binds = model.facts.binds_thinking
    seed = zlib.crc32(msgspec.json.encode((request.system, request.tools))) if binds else 0
    era = f"{model.api}/{refusals.reasoning}"
    # The first message remembers the latest history that began with it.
    memo = messages[0].encodings if messages else {}
    done: _Encoded | None = memo.get(__name__)
    if not done or done.terms != (dialect, seed) or done.later != messages[1 : done.count]:
        done = _Encoded((dialect, seed), [], 0, (b"",), seed)
    full, last, prefix = list(done.pieces[:-1]), bytearray(done.pieces[-1]), done.checksum
    for index in range(done.count, len(messages)):
        match message := messages[index]:
            case UserMessage():
                fresh = [user(_parts(message.blocks, request))]
            case AssistantMessage():
                fresh = exchange(_exchange(request, index, message, f"{era}/{prefix}"))
            case ToolUse():
                continue  # it went with its call
        for data in map(msgspec.json.encode, fresh):
            if len(last) >= PIECE:
                full.append(bytes(last))
                last.clear()
            last += b"," + data
            prefix = zlib.crc32(data, prefix) if binds else 0
    pieces = (*full, bytes(last))
    memo[__name__] = done = _Encoded(done.terms, messages[1:], len(messages), pieces, prefix)
    start = merged(head, request.fields, {field: None})
    for path in model.facts.unsupported or ():
        start = without(start, path)
    start[field] = opening
    return _ending_with(done.pieces, msgspec.json.encode(start)), f"{era}/{prefix}"


def _ending_with(items: Sequence[bytes], start: bytes) -> list[bytes]:
    """`start` is a JSON object whose last value is a list. The `items` go at the end of that."""
    pieces = list(items)
    first = pieces[0].removeprefix(b",") if start.endswith(b"[]}") else pieces[0]
    pieces[0] = start.removesuffix(b"]}") + first
    pieces[-1] += b"]}"
    return pieces


def images_in(messages: Sequence[Message]) -> Iterator[Image]:
    for message in messages:
        if isinstance(message, UserMessage):
            yield from (block for block in message.blocks if isinstance(block, Image))
        elif isinstance(message, ToolUse) and message.result:
            yield from message.result.images


def checksum(image: Image) -> int:
    return zlib.crc32(image.data.encode())


def data_url(image: Image) -> str:
    return f"data:{image.mime_type};base64,{image.data}"


def _can_see(image: Image, request: Request) -> bool:
    refused = request.refusals.images
    return request.model.facts.images is not False and not (refused and checksum(image) in refused)


def _truly_typed(image: Image) -> Image:
    """Clients go by a file's name, and Anthropic refuses a type that the bytes contradict."""
    try:
        kind = image_type(base64.b64decode(image.data[:16]))
    except ValueError:
        return image
    return Image(image.data, kind or image.mime_type)


def _parts(blocks: Sequence[Block], request: Request) -> list[Part]:
    """Neighbouring texts are joined, and none is blank."""
    parts: list[Part] = []
    for block in blocks:
        if isinstance(block, Image) and _can_see(block, request):
            parts.append(_truly_typed(block))
        elif (text := _UNSEEN if isinstance(block, Image) else as_text(block)).strip():
            if parts and isinstance(parts[-1], str):
                text = f"{parts.pop()}\n\n{text}"
            parts.append(text)
    return parts or ["(empty)"]


def _exchange(request: Request, index: int, reply: AssistantMessage, stamp: str) -> Exchange:
    following = request.messages[index + 1 : index + 1 + len(reply.calls)]
    results = {use.call.id: use.result for use in following if isinstance(use, ToolUse)}
    calls = []
    for call in reply.calls:
        result = results.get(call.id) or NOT_RUN
        images = [image for image in result.images if _can_see(image, request)]
        text = result.for_model() + f"\n{_UNSEEN}" * (len(result.images) - len(images))
        calls.append(Answered(call, text, images, bool(result.error)))
    is_own = reply.native and reply.model == request.model.name and reply.native["stamp"] == stamp
    return Exchange(reply, reply.native["parts"] if is_own else None, calls)
