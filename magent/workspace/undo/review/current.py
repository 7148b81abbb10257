"""What many files hold now, found without fetching them."""

import contextlib
from collections.abc import Sequence

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace

_AT_ONCE = 100  # a remote command line has its limits


async def current_revisions(workspace: Workspace, paths: Sequence[str]) -> dict[str, str | None]:
    """None stands for no file. Those that cannot be told quickly, or at all, are left out."""
    found: dict[str, str | None] = {}
    try:
        for start in range(0, len(paths), _AT_ONCE):
            found |= await workspace.revisions(paths[start : start + _AT_ONCE])
    except MagentError:
        return found  # the host is out of reach
    for path in (path for path in paths if path not in found):
        with contextlib.suppress(MagentError, OSError):
            try:
                await workspace.kind(path)
            except (FileNotFoundError, NotADirectoryError):
                found[path] = None
    return found
