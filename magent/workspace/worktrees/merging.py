"""Writes a worktree's merged changes into the project: all or none, and nothing but the changes."""

import posixpath

import trio

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace
from magent.workspace.undo.recorder import Recorder, Write
from magent.workspace.undo.routes import routes_to
from magent.workspace.worktrees.worktree import Worktree


async def write_merge(
    worktree: Worktree, ours: str, merged: str, workspace: Workspace, recorder: Recorder
) -> None:
    """Regular files are written as an edit writes them, which keeps their modes and links."""
    changes = await worktree.changed(ours, merged)
    files = {name: change for name, change in changes.items() if change.is_regular_file}
    blobs = await worktree.blobs({id for c in files.values() for id in (c.old_id, c.new_id)})
    paths = {name: posixpath.join(worktree.top, name) for name in changes}
    route = await routes_to(workspace, list(paths.values()))
    for path in paths.values():
        await route(path).check_buffers(path)
        await trio.lowlevel.checkpoint()

    written: list[str] = []

    def write_of(name: str, old_id: str, new_id: str) -> Write:
        path, old, new = paths[name], blobs.get(old_id), blobs.get(new_id)

        async def make() -> bytes | None:
            await route(path).put_back(path, new, old)
            written.append(name)
            return new

        return Write(path, old, new, make)

    async def write_all(names: list[str]) -> None:
        await recorder.write(*(write_of(n, files[n].old_id, files[n].new_id) for n in names))

    deleted = [name for name, change in files.items() if change.letter == "D"]
    others = [name for name, c in files.items() if c.letter != "D" and c.old_id != c.new_id]
    added = tuple(f"{name}/" for name, change in changes.items() if change.letter == "A")
    emptied = set(filter(None, map(posixpath.dirname, deleted)))
    modes = await worktree.modes_of_renamed(ours, merged) if deleted and added else {}
    async with recorder.command():  # which records the modes
        with trio.CancelScope(shield=True):
            try:
                await write_all(deleted)  # first, as something else may take a deleted name
                if in_the_way := {f for f in emptied if f"{f}/".startswith(added)}:
                    await worktree.remove_empty_folders(*in_the_way)
                if links := changes.keys() - files.keys():
                    await worktree.apply(ours, merged, *links)
                await write_all(others)
            except (MagentError, OSError):
                for name in written[::-1]:
                    await recorder.write(write_of(name, files[name].new_id, files[name].old_id))
                raise
            if emptied:
                await worktree.remove_empty_folders(*emptied)
            for mode in ("+x", "a-x"):
                if names := [name for name, change in files.items() if change.chmod == mode]:
                    await worktree.chmod(mode, *names)
            for mode in set(modes.values()):
                if names := [name for name in files if modes.get(name) == mode]:
                    await worktree.chmod(mode, *names)
