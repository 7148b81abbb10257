"""One sampling request, in terms that no provider owns."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.providers import ModelFacts
from magent.content.messages import Message
from magent.content.tools import ToolSpec


class ProviderError(MagentError):
    def __init__(self, message: str, code: str = "provider") -> None:
        super().__init__(message, code)


class Model(Struct, frozen=True):
    """A model, and how to reach it. It holds a key, so it is never stored or logged."""

    provider: str
    id: str
    api: str
    base_url: str
    key: str | None
    facts: ModelFacts

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.id}"

    def __repr__(self) -> str:
        return f"Model({self.name!r})"


class Request(Struct, frozen=True):
    model: Model
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()


class HttpRequest(Struct, frozen=True):
    url: str
    headers: dict[str, str]
    body: bytes


class Listener(Protocol):
    """Hears a reply while it streams."""

    def text(self, delta: str) -> None: ...

    def reasoning(self, delta: str) -> None: ...
