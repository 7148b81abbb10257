"""Requests about buffers that visit files. A path is as Emacs names it, TRAMP prefix included."""

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class BufferState(Struct, frozen=True):
    visiting: bool = False
    modified: bool = False


class BufferText(Struct, frozen=True):
    data: bytes  # encoded as saving would encode it, so that revisions compare with the disk's
    modified: bool


class Splice(Struct, frozen=True):
    """Put `data` in place of the bytes from `start` to `end`, in a file at `revision`."""

    revision: str
    start: int
    end: int
    data: bytes


class GetBufferState(EditorRequest[BufferState], frozen=True):
    method = "_magent/buffers/state"
    returns = BufferState

    path: str


class RemoveStaleLock(EditorRequest[bool], frozen=True):
    """Answers whether the file's lock was this Emacs's own, left behind with nothing unsaved."""

    method = "_magent/buffers/unlock"
    returns = bool

    path: str


class ReadBuffer(EditorRequest[BufferText], frozen=True):
    method = "_magent/buffers/read"
    returns = BufferText

    path: str


class ChangeBuffer(EditorRequest[str | None], frozen=True):
    """Change and save. Answers the file's new revision, or None if no buffer holds its text."""

    method = "_magent/buffers/change"
    returns = str | None

    path: str
    splice: Splice


class SaveBuffer(EditorRequest[bool], frozen=True):
    method = "_magent/buffers/save"
    returns = bool

    path: str


class RefreshBuffers(EditorRequest[int], frozen=True):
    """Reload the clean buffers at or below `path` whose files changed. Answers how many."""

    method = "_magent/buffers/refresh"
    returns = int

    path: str
