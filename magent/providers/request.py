"""One sampling request, in terms that no provider owns."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from magent.config.providers import ModelFacts, Price
from magent.content.messages import Message
from magent.content.tools import ToolSpec

RELAY = "gptel-relay"


class Model(Struct, frozen=True):
    """A model, and how to reach it. It holds a key, so it is never stored or logged."""

    name: str  # provider/model
    id: str  # what the provider calls it
    api: str
    url: str = ""
    headers: Mapping[str, str] = {}
    facts: ModelFacts = ModelFacts()
    rough_price: Price | None = None  # for when neither the facts nor the price list have one
    curl: tuple[str, ...] = ()  # the program and options that must send its requests, if any

    def __repr__(self) -> str:
        return f"Model({self.name!r})"


class Refusals(Struct, frozen=True):
    """The parts of a session's history that one model has refused, and is never sent again."""

    reasoning: int = 0  # how often; signed parts from before the last time are left out
    images: tuple[int, ...] = ()  # by checksum
    schemas: tuple[str, ...] = ()  # by the tool's name


class Request(Struct, frozen=True):
    model: Model
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    temperature: float | None = None
    top_p: float | None = None
    fields: Mapping[str, Any] = {}  # merged into the body
    cache_key: str | None = None
    refusals: Refusals = Refusals()
    automatic: bool = False  # whether Magent or another agent wrote its prompt


class Listener(Protocol):
    """Hears a reply while it streams."""

    def text(self, delta: str) -> None: ...

    def reasoning(self, delta: str) -> None: ...

    def arguments(self, key: int, name: str, delta: str) -> None:
        """More of a call's arguments. `key` tells the calls of one reply apart."""
