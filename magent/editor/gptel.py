"""Requests about the models that the user set up in gptel."""

from typing import Any

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class GptelBackend(Struct, frozen=True):
    """One model of a gptel backend. One that must be relayed has no `url`."""

    name: str
    type: str
    model: str
    url: str | None = None
    headers: dict[str, str] | None = None
    curl: tuple[str, ...] = ()  # the program and its options, if the backend needs any
    params: tuple[str, ...] = ()  # JSON objects: the backend's, then the model's
    context_window: float | None = None  # in thousands of tokens
    input_cost: float | None = None  # US dollars for a million tokens
    output_cost: float | None = None
    images: bool | None = None

    def __repr__(self) -> str:
        return f"GptelBackend({self.name!r})"  # the headers hold a key


class ExportBackend(EditorRequest[GptelBackend | None], frozen=True):
    """With no names, gptel's current model, or None if gptel is not set up."""

    method = "_magent/gptel/export"
    returns = GptelBackend | None

    backend: str | None = None
    model: str | None = None


class StartRelay(EditorRequest[Any], frozen=True):
    method = "_magent/relay/start"
    returns = Any
    waits = True

    id: str
    backend: str
    model: str
    system: str
    history: list[dict[str, str]]
    tools: str  # JSON, which gptel wants parsed in its own way
    params: str
    temperature: float | None
    max_tokens: int | None


class Progress(Struct, frozen=True):
    """What has arrived since the last time. The rest comes with `done`."""

    text: str = ""
    reasoning: str = ""
    done: bool = False
    status: int | None = None
    error: str | None = None
    stop_reason: str | None = None
    calls: tuple[dict[str, str], ...] = ()
    tokens: dict[str, int] | None = None


class NextProgress(EditorRequest[Progress], frozen=True):
    method = "_magent/relay/next"
    returns = Progress

    id: str
