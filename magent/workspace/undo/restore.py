"""Puts a turn's files back, or forward again. Whatever that removes or overwrites is kept."""

import contextlib
import os
import stat
from collections.abc import Iterator

import trio
from msgspec import Struct

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace
from magent.workspace.revisions import find_revision
from magent.workspace.undo.checkpoints.statuses import folders_above
from magent.workspace.undo.contents import Contents
from magent.workspace.undo.kept import KeptCopies
from magent.workspace.undo.record import FileChange, Modes, TurnRecord
from magent.workspace.undo.routes import routes_to

_AT_ONCE = 4  # much of a file's time is spent waiting, for Emacs or for a thread


class Restored(Struct):
    done: dict[str, FileChange] = {}
    left: dict[str, str] = {}  # a path, and why it was left alone


async def restore(
    workspace: Workspace, contents: Contents, kept: KeptCopies, record: TurnRecord, forward: bool
) -> Restored:
    """From here on every change runs backwards: `before` is the state that is wanted."""
    files = {path: c.reversed() if forward else c for path, c in record.files.items()}
    folders = {path: (b, a) if forward else (a, b) for path, (a, b) in record.folders.items()}
    restored, route = Restored(), await routes_to(workspace, list(files))

    async def move(queue: Iterator[str]) -> None:
        for path in queue:
            try:
                if await _move(route(path), contents, kept, path, files[path], folders):
                    restored.done[path] = files[path]
            except (MagentError, OSError) as error:
                restored.left[path] = str(error)

    # Deletions come first, as a file may have to give way to a folder of its name, or the reverse.
    for deleting in (True, False):
        queue = iter([path for path, c in files.items() if deleting == (c.before is None)])
        async with trio.open_nursery() as nursery:
            for _ in range(1 if workspace.remote else _AT_ONCE):  # TRAMP does one thing at a time
                nursery.start_soon(move, queue)
        for folder in sorted((f for f in folders if folders[f][0] is None), reverse=True):
            with contextlib.suppress(OSError):  # it stays unless it is empty
                os.rmdir(folder)
    return restored


async def _move(
    workspace: Workspace,
    contents: Contents,
    kept: KeptCopies,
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

    def fetch_and_keep() -> bytes | None:
        wanted = contents.get(change.before)
        if found is not None:
            kept.keep(path, found)
        return wanted

    wanted = await trio.to_thread.run_sync(fetch_and_keep)
    for folder in sorted(folders_above(path)) if change.before else ():
        if (folder_mode := folders.get(folder, (None,))[0]) and not os.path.lexists(folder):
            os.makedirs(folder, folder_mode | stat.S_IRWXU)
    await workspace.put_back(path, wanted, found, mode)
    return True


def _wanted_mode(path: str, modes: Modes, exists: bool) -> int | None:
    """None keeps a mode that the turn left alone, or that someone has chosen since."""
    before, after = modes
    if before is None or not exists:
        return before
    return before if before != after == stat.S_IMODE(os.stat(path).st_mode) else None
