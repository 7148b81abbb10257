"""A model's tool call, and what came of it."""

import difflib
from typing import Any, Literal

from msgspec import Struct

from magent.content.blocks import Image

ToolKind = Literal["read", "edit", "search", "execute", "think", "fetch", "other"]


class ToolSpec(Struct, frozen=True):
    """A tool as a model sees it."""

    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Struct, frozen=True, omit_defaults=True):
    id: str  # ours: providers repeat theirs, or send none
    name: str
    arguments: str  # as the model wrote them, so possibly not JSON
    provider_id: str = ""


class Diff(Struct, frozen=True):
    """One changed stretch of a file, with a few lines around it. `old` is None for a new file."""

    path: str
    old: str | None
    new: str

    def unified(self) -> str:
        old, new = (self.old or "").split("\n"), self.new.split("\n")
        if old[-1] == new[-1] == "":  # what follows a final newline is not a line
            old, new = old[:-1], new[:-1]
        return "\n".join(difflib.unified_diff(old, new, self.path, self.path, lineterm=""))


class ToolResult(Struct, frozen=True, omit_defaults=True):
    text: str
    error: str | None = None  # a tag such as `stale_revision`; None on success
    diffs: tuple[Diff, ...] = ()
    images: tuple[Image, ...] = ()
    metadata: dict[str, Any] = {}

    def for_model(self) -> str:
        text = self.text if self.text.strip() else "(no output)"
        return f"Error ({self.error}): {text}" if self.error else text


NOT_RUN = ToolResult("Not run: the turn ended before this call started.", "not_run")
INTERRUPTED = ToolResult("Interrupted while running. It may have had effects.", "interrupted")
