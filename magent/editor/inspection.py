"""Questions about the running Emacs, and evaluation in it."""

from typing import Literal

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class GetFact(EditorRequest[str], frozen=True):
    """A printed plist that holds no buffer's text and no variable's value."""

    method = "_magent/inspect/fact"
    returns = str

    operation: str
    target: str | None
    origin: str | None
    root: str


class Buffer(Struct, frozen=True):
    name: str
    kind: Literal["secret", "file", "quotes", "listing", "output", "unknown"]
    file: str | None = None  # the true name of what it visits or lists


class Identify(EditorRequest[Buffer], frozen=True):
    method = "_magent/inspect/identify"
    returns = Buffer

    target: str | None
    root: str


class Lines(Struct, frozen=True):
    text: str
    first_line: int
    last_line: int
    total_lines: int


class GetText(EditorRequest[Lines], frozen=True):
    method = "_magent/inspect/text"
    returns = Lines

    buffer: str
    line: int | None  # None for the end of the buffer
    limit: int
    forbidden: list[str]  # visited files whose values must be masked


class GetVisitedFiles(EditorRequest[list[str]], frozen=True):
    method = "_magent/secrets/visited"
    returns = list[str]


class GetOutline(EditorRequest[str], frozen=True):
    method = "_magent/inspect/outline"
    returns = str

    buffer: str


class Place(Struct, frozen=True):
    file: str
    line: int | None
    summary: str


class FindPlaces(EditorRequest[list[Place]], frozen=True):
    method = "_magent/xref/find"
    returns = list[Place]

    operation: str
    identifier: str
    buffer: str
    line: int | None
    root: str | None  # None outside a project, where no folder is searched


class Evaluate(EditorRequest[str], frozen=True):
    method = "_magent/eval/live"
    returns = str

    form: str
    buffer: str | None
    root: str
    deadline: float  # wall-clock time, so that an Emacs that wakes late runs nothing
