"""Copies a remote project's definition files to their local mirror."""

import contextlib
import os
import posixpath
import tempfile
from collections.abc import Collection
from pathlib import Path

import trio

from magent.config.errors import MagentError
from magent.config.other_agents import IN_PROJECT, MCP_FILE
from magent.content.imports import MAX_HOPS, imported_paths
from magent.workspace.protocol import Workspace

_WANTED = {  # in the root's folders
    ".magent": ("config.toml", "agent", "skills", "capabilities", "actions", "hooks", "commands"),
    ".claude": ("skills", "agents", "commands", "CLAUDE.md"),
    ".opencode": ("skill", "skills", "agent", "agents", "command", "commands"),
    ".agents": ("skills",),
}
_SKILL_FILE = "SKILL.md"  # what lies beside it is read on its host, when the model asks
_MAX_ENTRIES, _MAX_BYTES = 1000, 32 * 2**20


async def copy_definitions(
    workspace: Workspace, names: Collection[str], mirror: Path, with_others: bool = True
) -> None:
    """Replace `mirror`, whole or not at all, with the definitions and the files `names`."""
    copy = _Copy(workspace)
    if with_others:
        await copy.fetch_folder("", {*names, *_WANTED, MCP_FILE, "CLAUDE.local.md"})
        await copy.fetch_imports([*names, *IN_PROJECT["instructions"]])
    else:
        await copy.fetch_folder("", {*names, ".magent", ".agents"})
    await trio.lowlevel.checkpoint_if_cancelled()
    mirror.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=mirror.parent) as scratch:
        await trio.to_thread.run_sync(copy.store, Path(scratch, "new"))
        if mirror.exists():  # on the event loop, so that no turn sees the gap
            mirror.rename(Path(scratch, "old"))
        Path(scratch, "new").rename(mirror)


async def copy_instructions(
    workspace: Workspace, names: Collection[str], mirror: Path, folder: str
) -> None:
    """Add the files called `names` in `folder`, relative to the root, unless that was done."""
    if not (done := mirror / folder / ".magent-mirrored").exists():
        copy = _Copy(workspace)
        await copy.fetch_folder(folder, names)
        await copy.fetch_imports([posixpath.join(folder, name) for name in names])
        copy.files[str(done.relative_to(mirror))] = b""
        copy.store(mirror)


class _Copy:
    """Files and links by their names below the root. No link that leaves it is followed."""

    def __init__(self, workspace: Workspace) -> None:
        self.files: dict[str, bytes] = {}
        self._links: dict[str, str] = {}
        self._seen: set[str] = set()
        self._workspace = workspace

    async def fetch_folder(self, folder: str, only: Collection[str] | None = None) -> None:
        entries = dict(await self._workspace.entries(self._path(folder)))
        if only is None and _SKILL_FILE in entries and posixpath.basename(folder) != "skills":
            only = [_SKILL_FILE]
        for name, kind in entries.items():
            if name in only if only is not None else not name.startswith((".", "#")):
                await self._fetch(posixpath.join(folder, name), kind)

    async def fetch_imports(self, importers: list[str], hops: int = MAX_HOPS) -> None:
        """The files of the project that `importers` name with `@`, and those that they name."""
        for importer in importers if hops else ():
            text = self.files.get(self._links.get(importer, importer), b"").decode(errors="replace")
            for path in imported_paths(text):
                name = posixpath.normpath(posixpath.join(posixpath.dirname(importer), path))
                if name not in self._seen and await self._fetch_import(name):
                    await self.fetch_imports([name], hops - 1)

    async def _fetch_import(self, name: str) -> bool:
        if name.startswith(("/", "~", "../")) or "\0" in name:
            return False
        with contextlib.suppress(OSError):  # most words after an @ name no file
            real = await self._workspace.resolve(name)
            if await self._workspace.kind(real) == "file":
                await self._fetch(name, "file" if real == self._path(name) else "link")
                return True
        return False

    async def _fetch(self, name: str, kind: str) -> None:
        if name in self._seen:
            return
        self._seen.add(name)
        if len(self._seen) > _MAX_ENTRIES or sum(map(len, self.files.values())) > _MAX_BYTES:
            raise MagentError(
                f"The project has over {_MAX_ENTRIES} definition files, or {_MAX_BYTES >> 20} MB."
            )
        if kind == "folder":
            await self.fetch_folder(name, _WANTED.get(name))
        elif kind == "file":
            self.files[name] = await self._workspace.read(self._path(name)) or b""
        elif kind == "link":
            real = await self._workspace.resolve(name)
            if (target := real.removeprefix(self._path(""))) != real:
                try:
                    await self._fetch(target, await self._workspace.kind(real))
                except FileNotFoundError:
                    return
                self._links[name] = target

    def _path(self, name: str) -> str:
        return posixpath.join(self._workspace.root, name)

    def store(self, mirror: Path) -> None:
        mirror.mkdir(parents=True, exist_ok=True)
        for name in (*self.files, *self._links):
            if ".." in name.split("/") or name.startswith("/"):
                raise MagentError(f"The host named a file outside the project: {name!r}.")
            (mirror / name).parent.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            (mirror / name).write_bytes(data)
        for name, target in self._links.items():
            if not os.path.lexists(link := mirror / name):
                link.symlink_to(os.path.relpath(mirror / target, link.parent))
