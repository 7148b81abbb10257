"""What a model would otherwise spend its first round on."""

import contextlib
import functools
import os
import posixpath
import shutil
import time
from collections.abc import Callable

import trio

from magent.config.errors import MagentError
from magent.content.text import one_line, printable, valid_unicode
from magent.runtime.turn.layout import layout
from magent.tools.kit.context import TurnContext
from magent.workspace.overview import GitOverview, look

_LOCAL_SECONDS, _REMOTE_SECONDS = 0.3, 3  # what takes longer is left out
_LAYOUT_ROOM, _CHANGES_ROOM, _MOST_CHANGES = 600, 300, 50
_CHECKERS = ("pytest", "ruff", "mypy", "pyright", "jest", "vitest", "eslint", "tsc")
_TOOLCHAINS = ("python3", "uv", "node", "cargo", "go", "make", "rg")
_PROJECT_BINS = (".venv/bin", "venv/bin", "node_modules/.bin")


async def project_facts(context: TurnContext) -> str:
    workspace, found = context.workspace, GitOverview()
    top: list[str] = []

    def may_show(name: str) -> bool:
        path = posixpath.join(workspace.root, name.rstrip("/"))
        return name.isprintable() and context.authority.may_show(path)

    seconds = _REMOTE_SECONDS if workspace.remote else _LOCAL_SECONDS
    if not workspace.remote:
        with trio.move_on_after(seconds), contextlib.suppress(MagentError):
            await look(workspace, context.environment, found)
    with trio.move_on_after(seconds), contextlib.suppress(MagentError, OSError):
        if not found.tracked:
            entries = await workspace.entries(workspace.root)
            top = [name + "/" * (kind == "folder") for name, kind in entries]
        if workspace.remote and ".git/" in top:  # only tools may start a process there
            head = await workspace.read(f"{workspace.root}/.git/HEAD") or b""
            found.branch = head.decode(errors="replace").partition("ref: refs/heads/")[2]
    facts = {
        "System": f"the remote host {workspace.remote}" if workspace.remote else _system(),
        "Branch": one_line(found.branch, 100),
        "Uncommitted": "" if found.changes is None else _changes(found.changes, may_show),
        "Files": layout(found.tracked or top, may_show, _LAYOUT_ROOM),
        "Programs include": "" if workspace.remote else _programs(context, may_show),
    }
    text = "\n".join(f"{label}: {fact}" for label, fact in facts.items() if fact)
    return context.masker.text(printable(valid_unicode(text)))


def _system() -> str:
    name = os.uname()
    return f"{'macOS' if name.sysname == 'Darwin' else name.sysname} {name.machine}"


def _changes(changes: list[tuple[str, str]], may_show: Callable[[str], bool]) -> str:
    if not changes:
        return "nothing"
    shown = [f"{status} {name}" for status, name in changes[:_MOST_CHANGES] if may_show(name)]
    return one_line(", ".join(shown + ["…"] * (len(changes) > _MOST_CHANGES)), _CHANGES_ROOM)


def _programs(context: TurnContext, may_show: Callable[[str], bool]) -> str:
    """The project's own copy of a checker goes before one on the PATH."""
    workspace, found = context.workspace, []
    installed = _installed(context.environment.get("PATH", os.defpath), time.monotonic() // 60)
    folders = [each for each in _PROJECT_BINS if os.path.isdir(f"{workspace.root}/{each}")]
    for name in (*_CHECKERS, *_TOOLCHAINS):
        own = (f"{folder}/{name}" for folder in folders)
        if path := next((p for p in own if os.access(f"{workspace.root}/{p}", os.X_OK)), None):
            found += [path] * may_show(path)
        elif name in installed:
            found.append(name)
    return " ".join(found)


@functools.lru_cache(8)
def _installed(path: str, minute: float) -> set[str]:
    """`minute` only makes the cached answer expire."""
    return {name for name in (*_CHECKERS, *_TOOLCHAINS) if shutil.which(name, path=path)}
