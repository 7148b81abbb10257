"""OpenAI Chat Completions, as that API and its many imitators speak it. No I/O."""

import functools
from typing import Any

import msgspec
from msgspec import Raw, Struct

from magent.config.providers import ModelFacts
from magent.content.messages import AssistantMessage, Ending
from magent.content.text import decode_json
from magent.providers import wire
from magent.providers.failures import broken_off, refusal
from magent.providers.history import Exchange, Part, data_url, encode_body
from magent.providers.quirks.alternation import interjection
from magent.providers.request import Listener, Request
from magent.providers.wire import Json, dig, objects_at, text_at

HEADERS: dict[str, str] = {}
credentials = wire.bearer

_ENDINGS: dict[str | None, Ending] = {
    "length": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "sensitive": "refusal",
}


def endpoint(base_url: str, model: str) -> str:
    return f"{base_url}/chat/completions"


def encode(request: Request) -> tuple[list[bytes], str]:
    facts = request.model.facts
    head = {
        "model": request.model.id,
        "stream": True,
        "stream_options": None if facts.stream_options is False else {"include_usage": True},
        facts.max_tokens_field or "max_tokens": facts.max_output_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "prompt_cache_key": request.cache_key if facts.cache_hints else None,
        "tools": [{"type": "function", "function": tool} for tool in request.tools] or None,
    }
    system = [{"role": "system", "content": request.system}] if request.system else []
    exchange = functools.partial(_exchange, facts)
    return encode_body(request, head, "messages", _user, exchange, system)


def _user(parts: list[Part]) -> Json:
    content = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": data_url(part)}}
        for part in parts
    ]
    is_plain = len(parts) == 1 and isinstance(parts[0], str)
    return {"role": "user", "content": parts[0] if is_plain else content}


def _exchange(facts: ModelFacts, exchange: Exchange) -> list[Json]:
    native = exchange.native if exchange.native and facts.replay_reasoning != "never" else {}
    said: Json = {"role": "assistant", "content": exchange.said or None}  # some need the field
    if facts.replay_reasoning == "always":
        said["reasoning_content"] = ""
    if details := native.get("details"):
        said["reasoning_details"] = details
    elif (field := native.get("field")) == "content":
        thought = {"type": "thinking", "thinking": [_text(exchange.reply.reasoning)]}
        said["content"] = [thought, _text(exchange.said)] if exchange.said else [thought]
    elif field:
        said[field] = exchange.reply.reasoning
    if opaque := native.get("opaque"):
        said["reasoning_opaque"] = opaque
    results = []
    for index, answered in enumerate(exchange.calls):
        id = answered.id(own=bool(details or opaque))  # they may refer to its ids
        function = {"name": answered.call.name, "arguments": answered.arguments}
        entry = {"id": id, "type": "function", "function": function}
        if signature := dig(native, "signatures", str(index)):
            entry["extra_content"] = signature
        said.setdefault("tool_calls", []).append(entry)
        results.append({"role": "tool", "tool_call_id": id, "content": answered.text})
    if pictures := exchange.pictures:
        results += [*interjection(facts), _user(pictures)]
    return [said, *results]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


class _Fragment(Struct):
    index: int | None = None
    id: str | None = None
    function: Any = None
    extra_content: Any = None


class _Delta(Struct):
    content: str | list[Any] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_text: str | None = None  # Copilot's, which `reasoning_opaque` signs
    reasoning_opaque: str | None = None
    reasoning_details: list[Json] | None = None
    tool_calls: list[_Fragment] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    message: _Delta | None = None  # in a reply that is not streamed
    finish_reason: str | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: Any = None
    x_groq: Any = None
    error: Any = None


_CHUNK = msgspec.json.Decoder(_Chunk)


class _OpenCall(Struct):
    provider_id: str
    name: str = ""
    arguments: list[str] = []
    signature: Any = None


class Decoder(wire.Decoder):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._calls: list[_OpenCall] = []
        self._at_index: dict[int | None, _OpenCall] = {}
        self._native: Json = {}
        self._finish: str | None = None
        self._refused = False

    def feed(self, data: str) -> bool:
        if data == "[DONE]":
            self.done = True
            return True
        chunk = self._read(data)
        if not chunk.choices:
            return False
        choice = chunk.choices[0]
        self._finish = choice.finish_reason or self._finish
        return self._take(choice.delta or _Delta()) or bool(choice.finish_reason)

    def feed_whole(self, data: str) -> bool:
        # Copilot gives a reply's text and its calls as separate choices.
        for choice in (self._read(data).choices or ()) if data.startswith("{") else ():
            if message := choice.message:
                for index, fragment in enumerate(message.tool_calls or (), len(self._calls)):
                    fragment.index = index
                self._take(message)
                self._finish, self.done = choice.finish_reason, True
        return self.done

    def reply(self) -> AssistantMessage:
        if not (self.done or self._finish) or self._finish in ("error", "network_error"):
            raise broken_off()
        if self._finish == "model_context_window_exceeded" and not (self._text or self._calls):
            raise refusal(self._finish)
        calls = [wire.new_call(c.name, "".join(c.arguments), c.provider_id) for c in self._calls]
        if signed := {str(n): c.signature for n, c in enumerate(self._calls) if c.signature}:
            self._native["signatures"] = signed
        ending = "refusal" if self._refused else _ENDINGS.get(self._finish, "stop")
        self._refusal_reason = "" if self._refused else self._finish or ""
        return self._message(calls, ending, self._native or None)

    def _read(self, data: str) -> _Chunk:
        chunk = decode_json(data, _CHUNK)
        if chunk.error:
            raise refusal(chunk.error)
        if usage := chunk.usage or (chunk.x_groq and dig(chunk.x_groq, "usage")):
            self._usage = wire.openai_usage(usage, "prompt_tokens", "completion_tokens")
        return chunk

    def _take(self, delta: _Delta) -> bool:
        if thought := delta.reasoning_content or delta.reasoning:
            self._native["field"] = "reasoning_content" if delta.reasoning_content else "reasoning"
            self._think(thought)
        elif delta.reasoning_text:
            self._native["field"] = "reasoning_text"
            self._think(delta.reasoning_text)
        if delta.reasoning_opaque:
            self._native["opaque"] = delta.reasoning_opaque
        for detail in delta.reasoning_details or ():
            _add_detail(self._native.setdefault("details", []), detail)
        if isinstance(delta.content, list):
            for part in delta.content:
                for inner in objects_at(part, "thinking"):
                    self._native["field"] = "content"
                    self._think(text_at(inner, "text"))
                self._say(text_at(part, "text"))
        elif text := delta.content or delta.refusal:
            self._refused |= bool(delta.refusal)
            self._say(text)
        for fragment in delta.tool_calls or ():
            name, arguments = text_at(fragment.function, "name"), _arguments(fragment)
            call = self._call_for(fragment, name, arguments)
            self._at_index[fragment.index] = self._at_index[None] = call
            call.name = call.name or name
            call.signature = call.signature or fragment.extra_content
            call.arguments.append(arguments)
            self._listener.arguments(id(call), call.name, arguments)
        return any(msgspec.structs.astuple(delta))

    def _call_for(self, fragment: _Fragment, name: str, arguments: str) -> _OpenCall:
        """A new id opens a call. Otherwise follow the index or, with none, the latest call."""
        call = self._at_index.get(fragment.index)
        if call and fragment.id and fragment.id != call.provider_id:
            call = next((known for known in self._calls if known.provider_id == fragment.id), None)
        elif call and not fragment.id and name and _starts_anew(call, name, arguments):
            call = None
        if not call:
            call = _OpenCall(fragment.id or "")
            self._calls.append(call)
        return call


def _arguments(fragment: _Fragment) -> str:
    return wire.as_json_text(dig(fragment.function, "arguments") or "")


def _starts_anew(call: _OpenCall, name: str, arguments: str) -> bool:
    """With no id to go by: a named fragment that follows complete arguments is another call."""
    if call.name and call.name != name:
        return True
    try:
        msgspec.json.decode("".join(call.arguments), type=Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return bool(arguments)


def _add_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter streams each block in pieces, and signs only the whole."""
    last = details[-1] if details else {}
    continues = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if not last or not continues or last.get("signature") or "data" in piece:
        details.append(piece)
        return
    for key, value in piece.items():
        if key in ("text", "summary"):
            last[key] = text_at(last, key) + text_at(piece, key)
        elif value:
            last[key] = value
