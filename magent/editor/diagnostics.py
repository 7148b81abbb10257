"""Asking Flymake and Flycheck about a file's buffer."""

from typing import Literal

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class Diagnostic(Struct, frozen=True):
    line: int
    column: int
    severity: Literal["error", "warning", "note"]
    message: str


class Report(Struct, frozen=True):
    # `unchecked`: no buffer, or no checker in it. `pending`: some checker has not answered.
    state: Literal["unchecked", "pending", "checked"] = "unchecked"
    diagnostics: tuple[Diagnostic, ...] = ()


class GetDiagnostics(EditorRequest[Report], frozen=True):
    """With `seconds`, force a check and wait that long for it. Without, say what is known."""

    method = "_magent/diagnostics/check"
    returns = Report

    path: str
    seconds: float = 0
