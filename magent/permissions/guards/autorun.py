"""The places in a project that this machine runs unasked, and that no name gives away.

They are found by reading files, since a file tool may start no process on a remote host.
"""

import contextlib
import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from magent.config.errors import MagentError
from magent.permissions.guards.places import Guard, is_within
from magent.permissions.patterns import folded
from magent.workspace.protocol import Workspace

_USERS_SETTINGS = ("~/.gitconfig", "~/.config/git/config")
_HOOKS_OR_INCLUDE = re.compile(r'\b(hookspath|path)[ \t]*=[ \t]*"?([^"\n#;]*[^"\s#;])', re.I)
_MAX_SETTINGS_FILES = 20


class AutorunPlaces:
    """Found when the first change needs them, and again after each command."""

    def __init__(self, workspace: Workspace, environment: Mapping[str, str]) -> None:
        self._workspace, self._environment = workspace, environment
        self._places: dict[str, str] | None = None  # what each is, by its real path

    def forget(self) -> None:
        self._places = None

    async def guard(self, path: str) -> Guard | None:
        if self._places is None:
            self._places = await self._used_by_git() | self._on_path()
        for place, what in (self._places | await self._environment_around(path)).items():
            if is_within(folded(path), folded(place)):
                return Guard("ask", f"it is among {what}", folded(posixpath.basename(place)))
        return None

    async def _used_by_git(self) -> dict[str, str]:
        if not (repository := await self._find_repository()):
            return {}
        top, git_folder = repository
        settings, hook_folders = [f"{git_folder}/config", *_USERS_SETTINGS], [f"{git_folder}/hooks"]
        places = {}
        for file in settings:
            for key, value in _HOOKS_OR_INCLUDE.findall(await self._text(file)):
                if key.lower() == "hookspath":
                    hook_folders.append(await self._real(top, value))
                    places[hook_folders[-1]] = "git's hooks"
                elif len(settings) < _MAX_SETTINGS_FILES:
                    settings.append(await self._real(posixpath.dirname(file), value))
                    places[settings[-1]] = "git's settings"
        for folder in hook_folders:
            with contextlib.suppress(MagentError, OSError):
                for name, kind in await self._workspace.entries(folder):
                    if kind == "link":
                        places[await self._real(folder, name)] = "git's hooks"
        return places

    async def _find_repository(self) -> tuple[str, str] | None:
        """The top of the work tree, and the git folder that all its worktrees share."""
        root = PurePosixPath(self._workspace.root)
        for top in map(str, (root, *root.parents)):
            with contextlib.suppress(OSError):
                if await self._workspace.kind(dot_git := posixpath.join(top, ".git")) == "folder":
                    return top, dot_git
                own = await self._real(top, (await self._text(dot_git)).removeprefix("gitdir: "))
                return top, await self._real(own, await self._text(f"{own}/commondir"))
        return None

    def _on_path(self) -> dict[str, str]:
        folders = "" if self._workspace.remote else self._environment.get("PATH", "")
        inside = f"{self._workspace.root}/"
        return {
            os.path.realpath(folder): "the programs on PATH"
            for folder in folders.split(os.pathsep)
            if folder.startswith(inside) and folder != inside
        }

    async def _environment_around(self, path: str) -> dict[str, str]:
        """A virtual environment may have any name. Its packages are guarded by theirs."""
        folder, found, _ = path.rpartition("/bin/")
        is_environment = found and await self._text(f"{folder}/pyvenv.cfg")
        return {f"{folder}/bin": "installed packages"} if is_environment else {}

    async def _real(self, folder: str, name: str) -> str:
        return await self._workspace.resolve(
            name if name[:1] == "~" else posixpath.join(folder, name)
        )

    async def _text(self, path: str) -> str:
        with contextlib.suppress(MagentError, OSError):
            real = await self._workspace.resolve(path) if path[0] == "~" else path
            return os.fsdecode(await self._workspace.read(real) or b"").strip()
        return ""
