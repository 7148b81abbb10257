"""A project's `.magent/actions/*.el`. They run in Emacs, and only as they were approved."""

import os

from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.editor.protocol import Editor


def may_have_files(scope: Scope) -> bool:
    folder = os.path.join(scope.directory, ".magent", "actions")
    return scope.is_project and bool(scope.remote or os.path.isdir(folder))


async def load_changes(scope: Scope, paths: Paths, editor: Editor, loaded: str | None) -> None:
    pass
