"""Where a project's definitions are read from. A remote project's are mirrored locally."""

import hashlib
from pathlib import Path

from magent.config.paths import Paths
from magent.config.scope import Scope


def definitions_root(scope: Scope, paths: Paths) -> Path | None:
    """The local folder with the project's `AGENTS.md` and `.magent/`. It need not exist."""
    if not scope.is_project:
        return None
    if not scope.remote:
        return Path(scope.directory)
    return paths.state / "mirrors" / hashlib.sha256(scope.directory.encode()).hexdigest()[:32]
