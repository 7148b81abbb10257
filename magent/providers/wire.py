"""What every wire format provides, and what their decoders share. No I/O."""

import functools
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, Protocol, cast

import msgspec

from magent.content.ids import new_id
from magent.content.messages import AssistantMessage, Ending
from magent.content.text import decode_json
from magent.content.tools import ToolCall
from magent.content.usage import Usage
from magent.providers.request import Listener, Request

Json = dict[str, Any]

_ANY = msgspec.json.Decoder()


class Decoder(ABC):
    """Feed it the data of each event, then ask for the reply."""

    framing: ClassVar[Literal["sse", "lines", "aws"]] = "sse"

    def __init__(self, listener: Listener) -> None:
        self.done = False  # whether the last event has come
        self._listener = listener
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._usage: Usage | None = None
        self._refusal_reason = ""

    @abstractmethod
    def feed(self, data: str) -> bool:
        """False if the event only keeps the connection alive."""

    def feed_whole(self, data: str) -> bool:
        """Take a reply that was not streamed. False if `data` is no such thing."""
        return False

    @abstractmethod
    def reply(self) -> AssistantMessage:
        """Raises unless the stream reached a clean end."""

    def _say(self, text: str) -> None:
        if text:
            self._text.append(text)
            self._listener.text(text)

    def _think(self, thought: str) -> None:
        if thought:
            self._reasoning.append(thought)
            self._listener.reasoning(thought)

    def _message(
        self, calls: list[ToolCall], ending: Ending, native: Any = None
    ) -> AssistantMessage:
        return AssistantMessage(
            text="".join(self._text),
            reasoning="".join(self._reasoning),
            calls=tuple(calls),
            ending=ending,
            native=native,
            usage=self._usage,
            refusal_reason=self._refusal_reason if ending == "refusal" else "",
        )


class Wire(Protocol):
    """A module of `wires`."""

    HEADERS: Mapping[str, str]
    Decoder: Callable[[Listener], Decoder]

    def endpoint(self, base_url: str, model: str) -> str: ...

    def credentials(self, key: str) -> dict[str, str]: ...

    def encode(self, request: Request) -> tuple[list[bytes], str]:
        """The body, and the stamp that the reply's native parts must bear."""


@functools.cache
def find_wire(api: str) -> Wire:
    return cast(Wire, importlib.import_module(f"magent.providers.wires.{api.replace('-', '_')}"))


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"}


def parse(data: str) -> Any:
    return decode_json(data, _ANY)


def dig(value: Any, *path: str) -> Any:
    """None wherever a level is missing, as any may be."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    return found if isinstance(found := dig(value, *path), str) else ""


def count_at(value: Any, *path: str) -> int:
    return found if type(found := dig(value, *path)) is int and 0 <= found < 2**40 else 0


def objects_at(value: Any, *path: str) -> list[Json]:
    found = dig(value, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def new_call(name: str, arguments: Any, provider_id: str = "") -> ToolCall:
    """`arguments` is the model's own text, or the value that the provider parsed from it."""
    text = as_json_text({} if arguments is None else arguments)
    return ToolCall(new_id(), name or "unnamed", text, provider_id)


def as_json_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def openai_usage(usage: Any, prompt: str, completion: str) -> Usage:
    """Both of OpenAI's formats count alike, under different names."""
    details, cost = dig(usage, f"{prompt}_details"), dig(usage, "cost")
    return Usage(
        count_at(usage, prompt),
        count_at(usage, completion),
        count_at(details, "cached_tokens") or count_at(usage, "prompt_cache_hit_tokens"),
        count_at(details, "cache_write_tokens"),
        float(cost) if type(cost) in (int, float) and 0 <= cost < 1e9 else None,
    )
