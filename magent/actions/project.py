"""A project's `.magent/actions/*.el`. They run in Emacs, and only as they were approved."""

import hashlib
import os

import msgspec

from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.content.text import valid_unicode
from magent.editor.actions import LoadProject
from magent.editor.protocol import Editor
from magent.permissions.trust import trusted_files

_LOAD_SECONDS = 60


def may_have_files(scope: Scope) -> bool:
    folder = os.path.join(scope.directory, ".magent", "actions")
    return scope.is_project and bool(scope.remote or os.path.isdir(folder))


async def load_changes(scope: Scope, paths: Paths, editor: Editor, loaded: str | None) -> None:
    """Send Emacs the approved sources, unless they are those whose digest is `loaded`."""
    approved = trusted_files(scope, paths) if may_have_files(scope) else None
    files = [
        (valid_unicode(os.path.basename(path)), data.decode("utf-8-sig", errors="replace"))
        for path, data in sorted((approved or {}).items())
        if os.path.dirname(path) == "actions" and path.endswith(".el")
    ]
    digest = hashlib.sha256(msgspec.json.encode(files)).hexdigest() if files else None
    if digest != loaded:
        await editor.ask(LoadProject(scope.directory, digest, files), _LOAD_SECONDS)
