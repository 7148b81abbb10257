"""Picks the workspace for a scope."""

from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.editor.protocol import Editor
from magent.workspace.local import LocalWorkspace
from magent.workspace.protocol import Workspace


def open_workspace(scope: Scope, editor: Editor | None) -> Workspace:
    if scope.remote:
        raise MagentError(f"{scope.directory} is on another host, which Magent cannot reach.")
    return LocalWorkspace(scope.directory, editor)
