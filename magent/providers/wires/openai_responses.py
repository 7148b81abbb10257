"""OpenAI Responses, with nothing stored on the server. No I/O."""

from msgspec.structs import replace

from magent.content.messages import AssistantMessage, Ending
from magent.providers import wire
from magent.providers.failures import broken_off, raise_if_reported, refusal
from magent.providers.history import Answered, Exchange, Part, data_url, encode_body
from magent.providers.request import Listener, Request
from magent.providers.wire import Json, count_at, dig, objects_at, text_at

HEADERS: dict[str, str] = {}
credentials = wire.bearer


def endpoint(base_url: str, model: str) -> str:
    return f"{base_url}/responses"


def encode(request: Request) -> tuple[list[bytes], str]:
    facts = request.model.facts
    tools = [
        {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": False,
        }
        for tool in request.tools
    ]
    head = {
        "model": request.model.id,
        "stream": True,
        "store": False,
        "max_output_tokens": facts.max_output_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "prompt_cache_key": request.cache_key if facts.cache_hints else None,
        "tools": tools or None,
        "instructions": request.system or None,
    }
    return encode_body(request, head, "input", _user, _exchange)


def _content(parts: list[Part]) -> list[Json]:
    return [
        {"type": "input_text", "text": part}
        if isinstance(part, str)
        else {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
        for part in parts
    ]


def _user(parts: list[Part]) -> Json:
    return {"type": "message", "role": "user", "content": _content(parts)}


def _exchange(exchange: Exchange) -> list[Json]:
    said: list[Json] = []
    if exchange.native:
        calls = iter(exchange.calls)
        for item in exchange.native:
            is_call = item["type"] == "function_call"
            said.append(item | _call(next(calls), own=True) if is_call else item)
    else:
        if exchange.said:
            said.append({"type": "message", "role": "assistant", "content": exchange.said})
        said += [_call(answered, own=False) for answered in exchange.calls]
    ids = [item["call_id"] for item in said if item["type"] == "function_call"]
    return said + [
        {
            "type": "function_call_output",
            "call_id": id,
            "output": _content([each.text, *each.images]) if each.images else each.text,
        }
        for id, each in zip(ids, exchange.calls, strict=True)
    ]


def _call(answered: Answered, own: bool) -> Json:
    return {
        "type": "function_call",
        "call_id": answered.id(own),
        "name": answered.call.name,
        "arguments": answered.arguments,
    }


class Decoder(wire.Decoder):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._items: dict[int, Json] = {}
        self._ending: Ending = "stop"
        self._call_names: dict[int, str] = {}

    def feed(self, data: str) -> bool:
        event = None if data == "[DONE]" else wire.parse(data)
        match text_at(event, "type").removeprefix("response."):
            case "output_text.delta":
                self._say(text_at(event, "delta"))
            case "refusal.delta":
                self._ending = "refusal"
                self._say(text_at(event, "delta"))
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self._think(text_at(event, "delta"))
            case "reasoning_summary_part.added" if self._reasoning:
                self._think("\n\n")
            case "output_item.added" if self._text and dig(event, "item", "type") == "message":
                self._say("\n\n")
            case "output_item.added" if name := text_at(event, "item", "name"):
                self._call_names[count_at(event, "output_index")] = name
            case "function_call_arguments.delta":
                index = count_at(event, "output_index")
                name = self._call_names.get(index, "")
                self._listener.arguments(index, name, text_at(event, "delta"))
            case "output_item.done" if text_at(event, "item", "type"):
                has_index = dig(event, "output_index") is not None
                index = count_at(event, "output_index") if has_index else len(self._items)
                self._items[index] = dig(event, "item")
            case "completed" | "incomplete" as how:
                self._finish(dig(event, "response"), how)
            case "failed":
                raise refusal(dig(event, "response", "error") or "the response failed")
            case "error":
                raise refusal(dig(event, "error") or event)
            case "" if error := dig(event, "error"):
                raise refusal(error)
            case "" | "keepalive" | "ping":
                return False
        return True

    def feed_whole(self, data: str) -> bool:
        response = wire.parse(data)
        raise_if_reported(response)
        if (status := text_at(response, "status")) in ("completed", "incomplete"):
            self._finish(response, status)
        for item in self._items.values():
            for part in objects_at(item, "summary"):
                self._think(text_at(part, "text"))
        return self.done

    def reply(self) -> AssistantMessage:
        if not self.done:
            raise broken_off()
        items = [item for _, item in sorted(self._items.items())]
        calls = [
            wire.new_call(text_at(item, "name"), item.get("arguments"), text_at(item, "call_id"))
            for item in items
            if item["type"] == "function_call"
        ]
        reply = self._message(calls, self._ending, _replayable(items))
        if not (messages := [item for item in items if item["type"] == "message"]):
            return reply
        answer = _words([item for item in messages if item.get("phase") != "commentary"])
        asides = _words([item for item in messages if item.get("phase") == "commentary"])
        if not self._text and (whole := _words(messages)):  # some servers send no deltas
            self._listener.text(whole)
        return replace(reply, text=answer, commentary=asides)

    def _finish(self, response: object, how: str) -> None:
        self.done = True
        if usage := dig(response, "usage"):
            self._usage = wire.openai_usage(usage, "input_tokens", "output_tokens")
        if how == "incomplete":
            reason = dig(response, "incomplete_details", "reason")
            self._ending = "refusal" if reason == "content_filter" else "length"
            self._refusal_reason = reason
        if not self._items:
            output = [item for item in objects_at(response, "output") if text_at(item, "type")]
            self._items = dict(enumerate(output))


def _words(messages: list[Json]) -> str:
    texts = (
        "".join(text_at(p, "text") or text_at(p, "refusal") for p in objects_at(item, "content"))
        for item in messages
    )
    return "\n\n".join(filter(None, texts))


def _replayable(items: list[Json]) -> list[Json] | None:
    """The items to send back, if they hold more than text and calls, and are whole."""
    while items and items[-1]["type"] == "reasoning":  # one that nothing follows is refused
        items = items[:-1]
    thoughts = [item for item in items if item["type"] == "reasoning"]
    if not all(item.get("encrypted_content") or item.get("content") for item in thoughts):
        return None  # the server kept nothing, so their ids would name nothing
    return items if thoughts or any(item.get("phase") for item in items) else None
