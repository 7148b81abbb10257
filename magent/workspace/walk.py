"""Lists a tree as ripgrep would, one level at a time, where ripgrep cannot be used."""

import contextlib
import posixpath
from collections.abc import Callable
from pathlib import PurePosixPath

import trio
from pathspec import GitIgnoreSpec

from magent.config.errors import MagentError
from magent.editor.protocol import EditorError
from magent.editor.remote import Kind
from magent.workspace.protocol import Workspace

_IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore", ".rgignore")  # the last wins
_SLICE = 100

Ignores = tuple[tuple[str, GitIgnoreSpec], ...]  # each with its folder, outermost first


async def walk(
    workspace: Workspace, top: str, enter: Callable[[str], bool], take: Callable[[list[str]], None]
) -> None:
    """Give `take` the regular files in the folders that `enter` accepts, relative to `top`."""
    inherited: Ignores = ()
    for parent in reversed(PurePosixPath(top).parents):
        if parent.is_relative_to(workspace.root):
            names = {name for name, _ in await workspace.entries(str(parent))}
            inherited += await _ignores_in(workspace, str(parent), names)
    if _is_ignored(inherited, top, is_folder=True):  # it was asked for by name
        inherited = ()
    level = [("", inherited, await workspace.entries(top))]
    while level:
        below: dict[str, tuple[str, Ignores]] = {}
        for prefix, outer, entries in level:
            folder = posixpath.join(top, prefix)
            ignores = outer + await _ignores_in(workspace, folder, {name for name, _ in entries})
            for start in range(0, len(entries), _SLICE):
                await trio.lowlevel.checkpoint()
                kept = [
                    (name, kind)
                    for name, kind in entries[start : start + _SLICE]
                    if name != ".git" and not _is_ignored(ignores, folder + name, kind == "folder")
                ]
                take([prefix + name for name, kind in kept if kind == "file"])
                for name, kind in kept:
                    if kind == "folder" and enter(prefix + name):
                        below[folder + name] = f"{prefix}{name}/", ignores
        listed = await _entries_of(workspace, list(below))
        level = [(*below[folder], listed[folder]) for folder in below if folder in listed]


async def _entries_of(
    workspace: Workspace, folders: list[str]
) -> dict[str, list[tuple[str, Kind]]]:
    listed = {}
    with _SkipUnreadable():
        listed = await workspace.entries_at_once(folders) if len(folders) > 1 else {}
    for folder in folders:
        if folder not in listed:
            with _SkipUnreadable():
                listed[folder] = await workspace.entries(folder)
    return listed


async def _ignores_in(workspace: Workspace, folder: str, names: set[str]) -> Ignores:
    lines = []
    for file in _IGNORE_FILES:
        if file.partition("/")[0] in names:
            with _SkipUnreadable():
                data = await workspace.read(posixpath.join(folder, file)) or b""
                lines += data.decode("utf-8-sig", "replace").splitlines()
    spec = GitIgnoreSpec.from_lines([])
    for line in lines:
        with contextlib.suppress(ValueError):  # git, too, passes over a malformed line
            spec += GitIgnoreSpec.from_lines([line])
    return ((posixpath.join(folder, ""), spec),) if len(spec) else ()


def _is_ignored(ignores: Ignores, path: str, is_folder: bool) -> bool:
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(path.removeprefix(folder) + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False


class _SkipUnreadable(contextlib.AbstractContextManager[None]):
    """One unreadable entry does not end a walk, but losing Emacs or the host does."""

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if isinstance(error, EditorError):
            return error.code in ("os_error", "not_found", "not_a_file", "too_large")
        return isinstance(error, OSError | MagentError)
