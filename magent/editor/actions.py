"""What Actions ask of Emacs."""

from typing import Any, Literal

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class Require(EditorRequest[Any], frozen=True):
    """Load these features, or fail and name the one that is missing."""

    method = "_magent/action/require"
    returns = Any

    features: tuple[str, ...]


class LoadProject(EditorRequest[Any], frozen=True):
    """Evaluate these sources, by file name, in place of the project's earlier ones."""

    method = "_magent/action-project/load"
    returns = Any

    root: str
    digest: str | None
    files: list[tuple[str, str]]


class Buffers(Struct, frozen=True, omit_defaults=True):
    """One pattern of a Step's `buffers`. Give a name, a major mode or an Emacs regexp."""

    name: str | None = None
    mode: str | None = None
    regexp: str | None = None
    required: bool | None = None  # None: it is
    project_only: bool | None = None  # None: for a mode or a regexp, in a project


class BufferSnapshot(Struct, frozen=True):
    uri: str
    text: str


class TakeSnapshots(EditorRequest[list[BufferSnapshot]], frozen=True):
    method = "_magent/action-buffers/snapshot"
    returns = list[BufferSnapshot]

    patterns: tuple[Buffers, ...]
    root: str | None


class ProvideContext(EditorRequest[tuple[str, ...]], frozen=True):
    """What the context providers, called in `buffer`, say about a Step's prompt."""

    method = "_magent/action-buffers/context"
    returns = tuple[str, ...]

    prompt: str
    buffer: str | None
    directory: str
    is_project: bool
    session: str


class PlaceCommitMessage(EditorRequest[str], frozen=True):
    """The answer tells the user where the draft went."""

    method = "_magent/action-commit/place"
    returns = str

    handle: str
    text: str


class AskApproval(EditorRequest[Literal["once", "always", "reject"]], frozen=True):
    method = "_magent/action-approval/ask"
    returns = Literal["once", "always", "reject"]

    asker: str
    title: str
    detail: str
    diffs: list[str]
    allow_label: str
    always: str | None
    handle: str | None  # of the invocation whose `:approval-provider` answers
