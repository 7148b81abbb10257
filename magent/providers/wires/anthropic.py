"""Anthropic Messages. No I/O."""

from collections import defaultdict

from msgspec import Raw

from magent.content.messages import AssistantMessage, Ending
from magent.content.usage import Usage
from magent.providers import wire
from magent.providers.failures import ProviderError, broken_off, raise_if_reported, refusal
from magent.providers.history import Answered, Exchange, Part, encode_body
from magent.providers.request import Listener, Request
from magent.providers.wire import Json, count_at, dig, objects_at, text_at

HEADERS = {"anthropic-version": "2023-06-01"}

_DEFAULT_MAX_TOKENS = 8192
_DETAILS = ("explanation", "category")
_THINKING = ("thinking", "redacted_thinking")
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
}


def endpoint(base_url: str, model: str) -> str:
    return f"{base_url.removesuffix('/v1')}/v1/messages"


def credentials(key: str) -> dict[str, str]:
    return {"x-api-key": key}


def encode(request: Request) -> tuple[list[bytes], str]:
    facts = request.model.facts
    # One mark ends the system prompt. The other, at the top level, follows the history's end.
    mark = {"cache_control": {"type": "ephemeral"}} if facts.cache_hints else {}
    # Otherwise nothing arrives while a long argument is written, which looks like a stall.
    eager = {"eager_input_streaming": True} if facts.eager_input else {}
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        | eager
        for tool in request.tools
    ]
    head = {
        "model": request.model.id,
        "stream": True,
        "max_tokens": facts.max_output_tokens or _DEFAULT_MAX_TOKENS,
        "temperature": request.temperature,
        "top_p": request.top_p,
        **(mark if request.cache_key else {}),
        "tools": tools or None,
        "system": [_block(request.system) | mark] if request.system else None,
    }
    return encode_body(request, head, "messages", _user, _exchange)


def _block(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": part.mime_type, "data": part.data}
    return {"type": "image", "source": source}


def _user(parts: list[Part]) -> Json:
    return {"role": "user", "content": list(map(_block, parts))}


def _exchange(exchange: Exchange) -> list[Json]:
    if exchange.native:
        calls = iter(exchange.calls)
        blocks = [
            _use(next(calls), own=True) if block["type"] == "tool_use" else block
            for block in exchange.native
        ]
    else:
        blocks = [_block(exchange.said)] if exchange.said else []
        blocks += [_use(answered, own=False) for answered in exchange.calls]
    ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
    results = [
        {
            "type": "tool_result",
            "tool_use_id": id,
            "content": [_block(each.text), *map(_block, each.images)],
            "is_error": each.failed and not each.images,  # an error may hold only text
        }
        for id, each in zip(ids, exchange.calls, strict=True)
    ]
    said = {"role": "assistant", "content": blocks}
    return [said, {"role": "user", "content": results}] if results else [said]


def _use(answered: Answered, own: bool) -> Json:
    call, id = answered.call, answered.id(own)
    return {"type": "tool_use", "id": id, "name": call.name, "input": Raw(answered.arguments)}


class Decoder(wire.Decoder):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._counts: Json = {}
        self._stop_reason = ""

    def feed(self, data: str) -> bool:
        match wire.parse(data):
            case {"type": "content_block_delta", "index": int(index), "delta": dict(delta)}:
                self._extend(index, delta)
            case {
                "type": "content_block_start",
                "index": int(index),
                "content_block": {"type": str()} as block,
            }:
                self._blocks[index] = dict(block)
                self._extend(index, dict(block))
            case {"type": "message_start", "message": {"usage": dict(counts)}}:
                self._count(counts)
            case {"type": "message_delta"} as event:
                self._stop_reason = text_at(event, "delta", "stop_reason") or self._stop_reason
                details = (text_at(event, "delta", "stop_details", key) for key in _DETAILS)
                self._refusal_reason = next(filter(None, details), self._refusal_reason)
                if isinstance(counts := event.get("usage"), dict):
                    self._count(counts)
            case {"type": "message_stop"}:
                self.done = True
            case {"error": error} if error:
                raise refusal(error)
            case {"type": "ping"}:
                return False
        return True

    def feed_whole(self, data: str) -> bool:
        message = wire.parse(data)
        raise_if_reported(message)
        for index, block in enumerate(objects_at(message, "content")):
            self._blocks[index] = {"type": "text"} | block
            self._extend(index, block)
        if isinstance(counts := dig(message, "usage"), dict):
            self._count(counts)
        self._stop_reason = text_at(message, "stop_reason")
        self.done = bool(self._stop_reason)
        return self.done

    def reply(self) -> AssistantMessage:
        if not self.done:
            raise broken_off()
        if self._stop_reason == "schema_enforcement_failed":
            raise ProviderError("the model's reply did not fit its schema", trouble="passing")
        for (index, field), pieces in self._pieces.items():
            self._blocks.setdefault(index, {"type": "text"})[field] = "".join(pieces)
        calls, blocks = [], []
        for _, block in sorted(self._blocks.items()):
            arguments = block.pop("partial_json", "") or block.get("input")
            if block["type"] == "tool_use":
                calls.append(wire.new_call(text_at(block, "name"), arguments, text_at(block, "id")))
            if _is_whole(block):
                blocks.append(block)
        while blocks and blocks[-1]["type"] in _THINKING:  # a message may not end in one
            blocks.pop()
        native = blocks if any(block["type"] in _THINKING for block in blocks) else None
        return self._message(calls, _ENDINGS.get(self._stop_reason, "stop"), native)

    def _extend(self, index: int, delta: Json) -> None:
        for field in ("text", "thinking", "signature", "partial_json"):
            if piece := text_at(delta, field):
                self._pieces[index, field].append(piece)
        self._think(text_at(delta, "thinking"))
        self._say(text_at(delta, "text"))
        if piece := text_at(delta, "partial_json"):
            self._listener.arguments(index, text_at(self._blocks.get(index), "name"), piece)

    def _count(self, counts: Json) -> None:
        self._counts |= {name: value for name, value in counts.items() if value is not None}
        read = count_at(self._counts, "cache_read_input_tokens")
        written = count_at(self._counts, "cache_creation_input_tokens")
        prompt = count_at(self._counts, "input_tokens") + read + written
        self._usage = Usage(prompt, count_at(self._counts, "output_tokens"), read, written)


def _is_whole(block: Json) -> bool:
    """Whether the block may be sent back. Those of server tools are not ours to replay."""
    match block["type"]:
        case "text":
            return bool(text_at(block, "text").strip())
        case "thinking":
            return bool(block.get("signature"))
    return block["type"] in ("tool_use", "redacted_thinking")
