"""Requests about buffers that visit files."""

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class BufferState(Struct, frozen=True):
    visiting: bool = False
    modified: bool = False


class GetBufferState(EditorRequest[BufferState], frozen=True):
    method = "_magent/buffers/state"
    returns = BufferState

    path: str
