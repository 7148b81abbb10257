"""Ollama's own chat API, the only one of its two that can set the context size. No I/O."""

import functools

from msgspec import Raw

from magent.config.providers import ModelFacts
from magent.content.messages import AssistantMessage
from magent.content.tools import ToolCall
from magent.content.usage import Usage
from magent.providers import wire
from magent.providers.failures import broken_off, raise_if_reported
from magent.providers.history import Exchange, Part, encode_body
from magent.providers.quirks.alternation import interjection
from magent.providers.request import Listener, Request
from magent.providers.tuning import merged
from magent.providers.wire import Json, count_at, dig, objects_at, text_at

HEADERS: dict[str, str] = {}
credentials = wire.bearer


def endpoint(base_url: str, model: str) -> str:
    return f"{base_url.removesuffix('/v1')}/api/chat"


def encode(request: Request) -> tuple[list[bytes], str]:
    facts = request.model.facts
    options = {
        "num_ctx": facts.context_window,
        "num_predict": facts.max_output_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
    }
    head = {
        "model": request.model.id,
        "stream": True,
        "truncate": False,  # refuse what is too long, rather than drop its oldest messages
        "shift": False,
        "options": merged(options),
        "tools": [{"type": "function", "function": tool} for tool in request.tools] or None,
    }
    system = [{"role": "system", "content": request.system}] if request.system else []
    exchange = functools.partial(_exchange, facts)
    return encode_body(request, head, "messages", _user, exchange, system)


def _user(parts: list[Part]) -> Json:
    text = "\n\n".join(part for part in parts if isinstance(part, str))
    images = [part.data for part in parts if not isinstance(part, str)]
    return merged({"role": "user", "content": text, "images": images or None})


def _exchange(facts: ModelFacts, exchange: Exchange) -> list[Json]:
    calls = [
        {"function": {"name": each.call.name, "arguments": Raw(each.arguments)}}
        for each in exchange.calls
    ]
    said = {
        "role": "assistant",
        "content": exchange.said,
        "thinking": exchange.reply.reasoning if exchange.native else None,
        "tool_calls": calls or None,
    }
    results = [
        {"role": "tool", "tool_name": each.call.name, "content": each.text}
        for each in exchange.calls
    ]
    pictures = [*interjection(facts), _user(exchange.pictures)] if exchange.pictures else []
    return [merged(said), *results, *pictures]


class Decoder(wire.Decoder):
    framing = "lines"

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._calls: list[ToolCall] = []
        self._cut_off = False

    def feed(self, data: str) -> bool:
        event = wire.parse(data)
        raise_if_reported(event)
        self._think(text_at(event, "message", "thinking"))
        self._say(text_at(event, "message", "content"))
        for call in objects_at(event, "message", "tool_calls"):
            name, arguments = text_at(call, "function", "name"), dig(call, "function", "arguments")
            self._calls.append(wire.new_call(name, arguments, text_at(call, "id")))
        if dig(event, "done"):
            self.done, self._cut_off = True, dig(event, "done_reason") == "length"
            self._usage = Usage(count_at(event, "prompt_eval_count"), count_at(event, "eval_count"))
        return True

    def reply(self) -> AssistantMessage:
        if not self.done:
            raise broken_off()
        native = {"field": "thinking"} if self._reasoning else None
        return self._message(self._calls, "length" if self._cut_off else "stop", native)
