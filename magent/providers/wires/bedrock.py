"""Amazon Bedrock's ConverseStream. No I/O."""

from collections import defaultdict
from urllib.parse import quote

from msgspec import Raw
from msgspec.structs import replace

from magent.content.messages import AssistantMessage, Ending
from magent.content.usage import Usage
from magent.providers import wire
from magent.providers.failures import ProviderError, broken_off, refusal
from magent.providers.history import Answered, Exchange, Part, encode_body
from magent.providers.request import Listener, Request
from magent.providers.tuning import merged
from magent.providers.wire import Json, count_at, dig, objects_at, text_at

HEADERS: dict[str, str] = {}
credentials = wire.bearer

_MODELS_OWN = ("thinking", "output_config")  # Converse only passes these on
_CACHE_POINT = {"cachePoint": {"type": "default"}}
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "guardrail_intervened": "refusal",
    "content_filtered": "refusal",
}


def endpoint(base_url: str, model: str) -> str:
    return f"{base_url}/model/{quote(model, safe='')}/converse-stream"


def encode(request: Request) -> tuple[list[bytes], str]:
    facts = request.model.facts
    marks = [_CACHE_POINT] if facts.cache_hints else []
    specs = [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": {"json": tool.parameters},
        }
        for tool in request.tools
    ]
    config = {
        "maxTokens": facts.max_output_tokens,
        "temperature": request.temperature,
        "topP": request.top_p,
    }
    passed_on = {name: value for name, value in request.fields.items() if name in _MODELS_OWN}
    head = {
        "inferenceConfig": merged(config) or None,
        "additionalModelRequestFields": passed_on or None,
        "toolConfig": {"tools": [{"toolSpec": spec} for spec in specs]} if specs else None,
        "system": [_block(request.system), *marks] if request.system else None,
    }
    request = replace(request, fields=merged(request.fields, dict.fromkeys(_MODELS_OWN)))
    body, stamp = encode_body(request, head, "messages", _user, _exchange)
    if marks and request.cache_key:  # inside the last message, whose blocks end the body
        body[-1] = body[-1].removesuffix(b"]}]}") + b',{"cachePoint":{"type":"default"}}]}]}'
    return body, stamp


def _block(part: Part) -> Json:
    if isinstance(part, str):
        return {"text": part}
    return {"image": {"format": part.mime_type.partition("/")[2], "source": {"bytes": part.data}}}


def _user(parts: list[Part]) -> Json:
    return {"role": "user", "content": list(map(_block, parts))}


def _exchange(exchange: Exchange) -> list[Json]:
    if exchange.native:
        calls = iter(exchange.calls)
        blocks = [_use(next(calls), own=True) if "toolUse" in b else b for b in exchange.native]
    else:
        blocks = [_block(exchange.said)] if exchange.said else []
        blocks += [_use(answered, own=False) for answered in exchange.calls]
    ids = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
    results = [  # with no `status`, which most models refuse
        {"toolResult": {"toolUseId": id, "content": [_block(each.text), *map(_block, each.images)]}}
        for id, each in zip(ids, exchange.calls, strict=True)
    ]
    said = {"role": "assistant", "content": blocks}
    return [said, {"role": "user", "content": results}] if results else [said]


def _use(answered: Answered, own: bool) -> Json:
    call, id = answered.call, answered.id(own)
    return {"toolUse": {"toolUseId": id, "name": call.name, "input": Raw(answered.arguments)}}


class Decoder(wire.Decoder):
    framing = "aws"

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._pieces: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._stop_reason = ""

    def feed(self, data: str) -> bool:
        match event := wire.parse(data):
            case {"contentBlockStart": dict(step)} | {"contentBlockDelta": dict(step)}:
                self._extend(
                    count_at(step, "contentBlockIndex"), step.get("start") or step.get("delta")
                )
            case {"messageStop": {"stopReason": str(reason)}}:
                self._stop_reason = reason
            case {"metadata": dict(metadata)}:
                self._count(metadata.get("usage"))
                self.done = bool(self._stop_reason)
            case dict() if kind := next((k for k in event if k.endswith("Exception")), None):
                raise refusal({"type": kind, "message": text_at(event, kind, "message") or kind})
        return True

    def feed_whole(self, data: str) -> bool:
        whole = wire.parse(data)
        for index, block in enumerate(objects_at(whole, "output", "message", "content")):
            thought = dig(block, "reasoningContent", "reasoningText")
            self._extend(index, {"reasoningContent": thought} if thought else block)
        self._count(dig(whole, "usage"))
        self._stop_reason = text_at(whole, "stopReason")
        return bool(self._stop_reason)

    def reply(self) -> AssistantMessage:
        if not self._stop_reason:
            raise broken_off()
        if self._stop_reason.startswith("malformed"):
            raise ProviderError(f"the reply was stopped ({self._stop_reason})", trouble="passing")
        calls, blocks = [], list[Json]()
        for _, pieces in sorted(self._pieces.items()):
            whole = defaultdict(str, {field: "".join(each) for field, each in pieces.items()})
            if whole["name"]:
                calls.append(wire.new_call(whole["name"], whole["input"] or None, whole["id"]))
                blocks.append({"toolUse": None})
            elif whole["signature"]:
                thought = {"text": whole["thought"], "signature": whole["signature"]}
                blocks.append({"reasoningContent": {"reasoningText": thought}})
            elif whole["redacted"]:
                blocks.append({"reasoningContent": {"redactedContent": whole["redacted"]}})
            elif whole["text"].strip():
                blocks.append({"text": whole["text"]})
        while blocks and "reasoningContent" in blocks[-1]:  # a message may not end in one
            blocks.pop()
        native = blocks if any("reasoningContent" in block for block in blocks) else None
        self._refusal_reason = self._stop_reason
        return self._message(calls, _ENDINGS.get(self._stop_reason, "stop"), native)

    def _extend(self, index: int, delta: object) -> None:
        arguments = dig(delta, "toolUse", "input")
        fresh = {
            "text": text_at(delta, "text"),
            "thought": text_at(delta, "reasoningContent", "text"),
            "signature": text_at(delta, "reasoningContent", "signature"),
            "redacted": text_at(delta, "reasoningContent", "redactedContent"),
            "id": text_at(delta, "toolUse", "toolUseId"),
            "name": text_at(delta, "toolUse", "name"),
            "input": wire.as_json_text(arguments) if arguments else "",
        }
        for field, piece in fresh.items():
            if piece:
                self._pieces[index][field].append(piece)
        self._think(fresh["thought"])
        self._say(fresh["text"])
        if fresh["input"]:
            self._listener.arguments(index, "".join(self._pieces[index]["name"]), fresh["input"])

    def _count(self, counts: object) -> None:
        read = count_at(counts, "cacheReadInputTokens")
        written = count_at(counts, "cacheWriteInputTokens")
        prompt = count_at(counts, "inputTokens") + read + written
        self._usage = Usage(prompt, count_at(counts, "outputTokens"), read, written)
