"""How many tokens a request holds: as the provider counted them, or else as an estimate."""

from collections.abc import Iterable

import msgspec

from magent.content.blocks import Image, as_text
from magent.content.messages import AssistantMessage, Message, ToolUse, UserMessage
from magent.ledger.history import Placed
from magent.providers.request import Request

BYTES_PER_TOKEN = 4
FULL = 0.8  # the share of a window at which it is compacted, leaving room for a reply
_IMAGE = 1500
_FRAME = 8  # a message's role and delimiters


def text_tokens(text: str) -> int:
    return (len(text) if text.isascii() else len(text.encode())) // BYTES_PER_TOKEN


def tools_tokens(request: Request) -> int:
    return len(msgspec.json.encode(request.tools)) // BYTES_PER_TOKEN


def overhead(request: Request) -> int:
    """The part of a request that no compaction can shrink."""
    return text_tokens(request.system) + tools_tokens(request)


def estimate(view: Iterable[Placed]) -> int:
    return sum(message_tokens(message) for _, message in view)


def context_size(request: Request, view: list[Placed]) -> int:
    """The provider's count for the latest reply, and an estimate for what came after it."""
    model, later = request.model, 0
    if model.facts.counts_whole_prompt is not False:
        for id, message in reversed(view):
            if id < view[0][0]:
                break  # it was kept by a compaction, so its count is of a longer history
            if isinstance(message, AssistantMessage) and message.usage and message.usage.input:
                return message.usage.input + message.usage.output + later
            later += message_tokens(message)
    return overhead(request) + estimate(view)


def message_tokens(message: Message) -> int:
    if __name__ not in message.encodings:
        message.encodings[__name__] = _FRAME + _content_tokens(message)
    tokens: int = message.encodings[__name__]
    return tokens


def result_tokens(use: ToolUse) -> int:
    return text_tokens(use.result.text) + _IMAGE * len(use.result.images) if use.result else 0


def _content_tokens(message: Message) -> int:
    match message:
        case UserMessage(blocks):
            return sum(_IMAGE if isinstance(b, Image) else text_tokens(as_text(b)) for b in blocks)
        case AssistantMessage():
            texts = [message.text, message.commentary, message.reasoning if message.native else ""]
            return sum(map(text_tokens, texts))
        case ToolUse(call):
            return 2 * _FRAME + text_tokens(call.arguments) + result_tokens(message)
