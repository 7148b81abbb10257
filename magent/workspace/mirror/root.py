"""Where a project's definitions are read from. A remote project's are mirrored locally."""

import functools
import hashlib
from pathlib import Path

from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.editor.protocol import Editor
from magent.workspace.host import open_workspace
from magent.workspace.mirror.copying import copy_definitions


@functools.lru_cache(256)
def definitions_root(scope: Scope, paths: Paths) -> Path | None:
    """The local folder with the project's `AGENTS.md` and `.magent/`. It need not exist."""
    if not scope.is_project:
        return None
    if not scope.remote:
        return Path(scope.directory)
    return paths.state / "mirrors" / hashlib.sha256(scope.directory.encode()).hexdigest()[:32]


async def refresh_definitions(
    scope: Scope, paths: Paths, settings: Settings, editor: Editor | None
) -> None:
    """Mirror a remote project anew, as its session opens or on reload. Turns never do this."""
    if scope.remote and (mirror := definitions_root(scope, paths)):
        names = settings.project_instruction_file_names
        workspace = open_workspace(scope, editor)
        await copy_definitions(workspace, names, mirror, settings.use_other_agents_files)
