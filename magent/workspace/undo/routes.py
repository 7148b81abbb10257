"""Which of many files must be changed by way of Emacs. Asking about each in turn is slow."""

import contextlib
from collections.abc import Callable, Sequence

from magent.editor.protocol import EditorError, EditorRequest
from magent.workspace.local import LocalWorkspace
from magent.workspace.protocol import Workspace

_FEW, _AT_ONCE = 8, 200


class FindVisited(EditorRequest[list[str]], frozen=True):
    """Those of the files that Emacs has a buffer or a lock for."""

    method = "_magent/review/visiting"
    returns = list[str]

    paths: Sequence[str]


async def routes_to(workspace: Workspace, paths: Sequence[str]) -> Callable[[str], Workspace]:
    """A file that the user begins to edit after this is still guarded by its lock."""
    unvisited: set[str] = set()
    if workspace.editor and not workspace.remote and len(paths) > _FEW:
        with contextlib.suppress(EditorError):
            for start in range(0, len(paths), _AT_ONCE):
                some = paths[start : start + _AT_ONCE]
                unvisited |= set(some).difference(await workspace.editor.ask(FindVisited(some)))
    direct = LocalWorkspace(workspace.root, None)
    return lambda path: direct if path in unvisited else workspace
