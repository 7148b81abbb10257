"""Puts a turn's files back, or forward again, without overwriting anyone's later work."""

import contextlib
import os

from msgspec import Struct

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace
from magent.workspace.undo.record import Contents, FileChange, TurnRecord


class Restored(Struct):
    done: list[str] = []
    left: dict[str, str] = {}  # a path, and why it was left alone


async def restore(
    workspace: Workspace, contents: Contents, record: TurnRecord, forward: bool
) -> Restored:
    restored = Restored()
    # Removals go first, in case a file gave way to a folder of the same name.
    changes = sorted(
        record.files.items(), key=lambda c: bool(c[1].after if forward else c[1].before)
    )
    for path, change in changes:
        try:
            if await _move(workspace, contents, path, change, forward):
                restored.done.append(path)
        except (MagentError, OSError) as error:
            restored.left[path] = str(error)
    return restored


async def _move(
    workspace: Workspace, contents: Contents, path: str, change: FileChange, forward: bool
) -> bool:
    """Whether the file needed a change. Raises, with the reason, if it must be left alone."""
    states = [(change.after, change.is_executable), (change.before, change.was_executable)]
    (expected, was_executable), (wanted, executable) = reversed(states) if forward else states
    if await workspace.resolve(path) != path:
        raise MagentError("it is now reached through a link")
    found, data = await workspace.read(path), contents.get(wanted)
    if found == data and was_executable == executable:
        return False
    if change.contested:
        raise MagentError(change.contested)
    if found != contents.get(expected):
        raise MagentError("it has changed since")
    if data is None:
        await workspace.remove(path, found or b"")
        return True
    await workspace.write(path, data, found)
    if was_executable != executable:  # only ever recorded for local files
        with contextlib.suppress(OSError):
            mode = os.stat(path).st_mode
            os.chmod(path, mode | (mode & 0o444) >> 2 if executable else mode & ~0o111)
    return True
