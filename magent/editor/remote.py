"""Requests that reach a remote host through TRAMP. A path has its TRAMP prefix."""

from typing import Literal, TypeVar

from msgspec import Struct

from magent.editor.buffers import Splice
from magent.editor.protocol import EditorRequest

R = TypeVar("R")
Kind = Literal["file", "folder", "link", "other"]


class _RemoteRequest(EditorRequest[R], frozen=True):
    waits = True

    path: str


class Resolve(_RemoteRequest[str], frozen=True):
    """Answers the real target, without the prefix."""

    method = "_magent/remote/resolve"
    returns = str


class GetKind(_RemoteRequest[Kind | None], frozen=True):
    method = "_magent/remote/kind"
    returns = Kind | None


class ListFolder(_RemoteRequest[list[tuple[str, Kind]]], frozen=True):
    method = "_magent/remote/list"
    returns = list[tuple[str, Kind]]


class ListFolders(_RemoteRequest[list[tuple[str, list[tuple[str, Kind]]]]], frozen=True):
    """Answers those of `folders` that it could list at once, each with its entries."""

    method = "_magent/remote/list-several"
    returns = list[tuple[str, list[tuple[str, Kind]]]]

    folders: list[str]


class ReadBytes(_RemoteRequest[bytes | None], frozen=True):
    method = "_magent/remote/read"
    returns = bytes | None


class ReadLock(_RemoteRequest[str | None], frozen=True):
    method = "_magent/remote/lock"
    returns = str | None


class WriteBytes(_RemoteRequest[bool], frozen=True):
    method = "_magent/remote/write"
    returns = bool

    splice: Splice


class Remove(_RemoteRequest[bool], frozen=True):
    method = "_magent/remote/remove"
    returns = bool

    revision: str


class Which(_RemoteRequest[str | None], frozen=True):
    method = "_magent/remote/which"
    returns = str | None

    program: str


class StartProcess(_RemoteRequest[bool], frozen=True):
    """Start `argv` in the folder `path`, and call it `key`."""

    method = "_magent/remote-process/start"
    returns = bool

    key: str
    argv: list[str]


class Output(Struct, frozen=True):
    data: bytes
    ended: bool


class Converse(EditorRequest[Output], frozen=True):
    """Send `text` to a process, and take what it has printed, waiting a while for some."""

    method = "_magent/remote-process/converse"
    returns = Output

    key: str
    text: str = ""


class StopProcess(EditorRequest[bool], frozen=True):
    method = "_magent/remote-process/stop"
    returns = bool

    key: str
