"""Puts a turn's files back, or forward again, without overwriting anyone's later work."""

import contextlib
import os
import stat

from msgspec import Struct

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace
from magent.workspace.revisions import find_revision
from magent.workspace.undo.record import Contents, FileChange, Modes, TurnRecord
from magent.workspace.undo.statuses import folders_above


class Restored(Struct):
    done: list[str] = []
    left: dict[str, str] = {}  # a path, and why it was left alone


async def restore(
    workspace: Workspace, contents: Contents, record: TurnRecord, forward: bool
) -> Restored:
    """From here on every change runs backwards: `before` is the state that is wanted."""
    files = {path: c.reversed() if forward else c for path, c in record.files.items()}
    folders = {path: (b, a) if forward else (a, b) for path, (a, b) in record.folders.items()}
    restored = Restored()
    stranded: dict[str | None, str] = {}  # contents that could not go back, and where they belong

    async def move(path: str, change: FileChange) -> None:
        try:
            if change.after and (home := stranded.get(change.after)):
                raise MagentError(f"it holds the text of {home}, which could not be restored")
            if await _move(workspace, contents, path, change, folders):
                restored.done.append(path)
        except (MagentError, OSError) as error:
            restored.left[path] = str(error)
            stranded[change.before] = os.path.basename(path)

    wanted = {path for path, change in files.items() if change.before}

    def turn_of(path: str) -> int:
        """A renamed file is back under its old name before its new one goes, if it can be."""
        if path in wanted:
            return 1 if files[path].after is None else 2
        return 0 if path in folders or not wanted.isdisjoint(folders_above(path)) else 3

    for turn in range(4):
        for path in [path for path in files if turn_of(path) == turn]:
            await move(path, files[path])
        for folder in sorted((f for f in folders if folders[f][0] is None), reverse=True):
            with contextlib.suppress(OSError):  # it stays unless it is empty
                os.rmdir(folder)
    return restored


async def _move(
    workspace: Workspace,
    contents: Contents,
    path: str,
    change: FileChange,
    folders: dict[str, Modes],
) -> bool:
    """Whether the file needed a change. Raises, with the reason, if it must be left alone."""
    if await workspace.resolve(path) != path:
        raise MagentError("it is now reached through a link")
    found = await workspace.read(path)
    digest = None if found is None else await find_revision(found)
    mode = _wanted_mode(path, change.modes, exists=found is not None)
    if digest == change.before and (mode is None or found is None):
        return False
    if change.contested:
        raise MagentError(change.contested)
    if digest not in (change.after, change.unconfirmed or change.after):
        raise MagentError("it has changed since")
    for folder in sorted(folders_above(path)) if change.before else ():
        if (folder_mode := folders.get(folder, (None,))[0]) and not os.path.lexists(folder):
            os.makedirs(folder, folder_mode | stat.S_IRWXU)
    await workspace.put_back(path, contents.get(change.before), found, mode)
    return True


def _wanted_mode(path: str, modes: Modes, exists: bool) -> int | None:
    """None keeps a mode that the turn left alone, or that someone has chosen since."""
    before, after = modes
    if before is None or not exists:
        return before
    return before if before != after == stat.S_IMODE(os.stat(path).st_mode) else None
