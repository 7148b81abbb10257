"""Requests that run the user's hook functions in Emacs."""

from magent.config.hooks import HookPoint
from magent.editor.protocol import EditorRequest


class RunHooks(EditorRequest[list[str]], frozen=True):
    """The answer holds each function's objection."""

    method = "_magent/hooks/run"
    returns = list[str]

    point: HookPoint
    session: str
    host: str  # the TRAMP prefix of `directory` and `file`; empty on this host
    directory: str
    tool: str | None = None
    arguments: str | None = None  # JSON
    file: str | None = None
