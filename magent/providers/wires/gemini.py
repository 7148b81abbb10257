"""Gemini's streamGenerateContent. No I/O."""

from urllib.parse import quote

from msgspec import Raw

from magent.content.messages import AssistantMessage, Ending
from magent.content.usage import Usage
from magent.providers import wire
from magent.providers.failures import ProviderError, broken_off, raise_if_reported
from magent.providers.history import Answered, Exchange, Part, encode_body
from magent.providers.request import Listener, Request
from magent.providers.tuning import merged
from magent.providers.wire import Json, count_at, dig, objects_at, text_at

HEADERS: dict[str, str] = {}

_UNSIGNED = "skip_thought_signature_validator"  # Google's mark for another model's call
_ENDINGS: dict[str, Ending] = {"STOP": "stop", "MAX_TOKENS": "length", "CONTINUATION": "length"}
_SLIPS = ("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL")


def endpoint(base_url: str, model: str) -> str:
    return f"{base_url}/models/{quote(model.removeprefix('models/'))}:streamGenerateContent?alt=sse"


def credentials(key: str) -> dict[str, str]:
    return {"x-goog-api-key": key}


def encode(request: Request) -> tuple[list[bytes], str]:
    functions = [
        {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
        for t in request.tools
    ]
    config = {
        "maxOutputTokens": request.model.facts.max_output_tokens,
        "temperature": request.temperature,
        "topP": request.top_p,
    }
    head = {
        "generationConfig": merged(config) or None,
        "tools": [{"functionDeclarations": functions}] if functions else None,
        "systemInstruction": {"parts": [_part(request.system)]} if request.system else None,
    }
    return encode_body(request, head, "contents", _user, _exchange)


def _part(part: Part) -> Json:
    if isinstance(part, str):
        return {"text": part}
    return {"inlineData": {"mimeType": part.mime_type, "data": part.data}}


def _user(parts: list[Part]) -> Json:
    return {"role": "user", "parts": list(map(_part, parts))}


def _exchange(exchange: Exchange) -> list[Json]:
    parts: list[Json] | None = exchange.native
    if not parts:
        calls: list[Json] = [
            {"functionCall": {"name": each.call.name, "args": Raw(each.arguments)}}
            for each in exchange.calls
        ]
        if calls:
            calls[0]["thoughtSignature"] = _UNSIGNED
        parts = [_part(exchange.said), *calls] if exchange.said else calls
    contents = [{"role": "model", "parts": parts}]
    if results := [_result(each, own=bool(exchange.native)) for each in exchange.calls]:
        contents.append({"role": "user", "parts": results})
    return [*contents, _user(exchange.pictures)] if exchange.pictures else contents


def _result(answered: Answered, own: bool) -> Json:
    call, response = answered.call, {"error" if answered.failed else "output": answered.text}
    id = {"id": call.provider_id} if own and call.provider_id else {}
    return {"functionResponse": {**id, "name": call.name, "response": response}}


class Decoder(wire.Decoder):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._parts: list[Json] = []
        self._finish = ""

    def feed(self, data: str) -> bool:
        return self._read(wire.parse(data))

    def feed_whole(self, data: str) -> bool:
        whole = wire.parse(data)
        for event in whole if isinstance(whole, list) else [whole]:
            self._read(event)
        return bool(self._finish)

    def _read(self, event: object) -> bool:
        raise_if_reported(event)
        if reason := text_at(event, "promptFeedback", "blockReason"):
            raise ProviderError(f"the prompt was blocked ({reason})", "refusal")
        if prompt := count_at(counts := dig(event, "usageMetadata"), "promptTokenCount"):
            output = count_at(counts, "candidatesTokenCount")
            output += count_at(counts, "thoughtsTokenCount")
            self._usage = Usage(prompt, output, count_at(counts, "cachedContentTokenCount"))
        candidates = objects_at(event, "candidates")
        for candidate in candidates[:1]:
            self._finish = text_at(candidate, "finishReason") or self._finish
            for part in objects_at(candidate, "content", "parts"):
                self._take(part)
        return bool(candidates)

    def reply(self) -> AssistantMessage:
        if not self._finish:
            raise broken_off()
        if self._finish not in _ENDINGS:
            words = f"the reply was stopped ({self._finish})"
            if self._finish in _SLIPS:
                raise ProviderError(words, trouble="passing")
            raise ProviderError(words, "refusal")
        calls = [
            wire.new_call(text_at(call, "name"), dig(call, "args"), text_at(call, "id"))
            for part in self._parts
            if (call := part.get("functionCall"))
        ]
        is_native = calls or any("thoughtSignature" in part for part in self._parts)
        return self._message(calls, _ENDINGS[self._finish], self._parts if is_native else None)

    def _take(self, part: Json) -> None:
        text = text_at(part, "text")
        (self._think if part.get("thought") else self._say)(text)
        if part.get("thoughtSignature") or part.get("functionCall"):
            self._parts.append(part)  # a signature is for its own part, which stays as it is
        elif text and not part.get("thought"):
            if self._parts and self._parts[-1].keys() == {"text"}:
                text = self._parts.pop()["text"] + text
            self._parts.append({"text": text})
