"""Picks the workspace for a scope."""

from magent.config.scope import Scope
from magent.editor.protocol import Editor
from magent.workspace.local import LocalWorkspace
from magent.workspace.protocol import Workspace
from magent.workspace.remote import RemoteWorkspace


def open_workspace(scope: Scope, editor: Editor | None) -> Workspace:
    """This touches no file, so it sends no remote command."""
    if not scope.remote:
        return LocalWorkspace(scope.directory, editor)
    return RemoteWorkspace(scope.directory.removeprefix(scope.remote), editor, scope.remote)
