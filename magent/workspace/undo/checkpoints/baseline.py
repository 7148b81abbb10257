"""Finds what commands did to a git project, by comparing it with how it stood before them."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import trio
from msgspec import Struct

from magent.config.errors import MagentError, first_cause
from magent.workspace.undo.checkpoints.repository import PrivateRepository
from magent.workspace.undo.checkpoints.statuses import FileStatus, folders_above, statuses
from magent.workspace.undo.record import Modes

MAX_FILES = 20_000
_MAX_TOTAL = 500 * 2**20
_UNTRACKED = ("--others", "--exclude-standard")
_UNSEEN = ("--others", "--directory")  # ignored or not; a folder stands for all that is in it
_RULES = (".gitignore", ".gitattributes")
_UNKEPT = "a link, a repository, unreadable or over 20 MB"


class Difference(Struct, frozen=True):
    path: str
    before: bytes | None
    after: bytes | None
    modes: Modes
    status: FileStatus | None
    obstacle: str | None  # why the earlier file cannot be put back


class Baseline:
    def __init__(self, root: str, state: Path, environment: Mapping[str, str]) -> None:
        self._root = root
        self._git = PrivateRepository(root, state, environment)
        self._before: dict[str, FileStatus] = {}
        self._unkept: set[str] = set()  # those of them that the index does not hold
        self._unseen: set[str] = set()  # files and whole folders that are not in the index
        self._untracked: list[str] = []
        self._doubtful: set[str] = set()  # entries that are gone, unmerged, hidden or converted
        self.uncovered: list[str] = []
        self.folders: dict[str, Modes] = {}  # those that came or went with a file

    async def take(self) -> None:
        is_inherited = await self._git.open()
        modified = await self._survey()
        if is_inherited and any(name.endswith(_RULES) for name in (*modified, *self._untracked)):
            await self._git.start_afresh()
            is_inherited, modified = False, await self._survey()
        if not is_inherited:
            sizes = {name: each.size for name, each in self._before.items() if each.can_be_kept}
            self._doubtful |= await self._git.with_mixed_line_ends(sizes)
        await self._bring_up_to_date(modified)
        self._before |= await self._statuses(self._unseen)
        self._unkept |= self._unseen
        await self._git.leave_index()

    def close(self) -> None:
        self._git.close()

    async def _survey(self) -> list[str]:
        """Returns the names of the files that differ from the index."""
        try:
            async with trio.open_nursery() as nursery:  # our one pass takes as long as git's two
                nursery.start_soon(self._look_at_indexed)
                await self._look_for_unindexed()
                modified = await self._git.list("--modified")
        except ExceptionGroup as failures:
            raise first_cause(failures) from None
        return modified

    async def _look_at_indexed(self) -> None:
        rows = await self._git.list("-v")  # each name follows a tag, which is H for a plain entry
        self._before = found = await self._statuses([row[2:] for row in rows])
        # Git may have been told not to look at a file. What a sparse checkout leaves out is fine.
        self._doubtful = {
            row[2:] for row in rows if (row[0] != "H" if row[2:] in found else row[0] not in "Ss")
        }

    async def _look_for_unindexed(self) -> None:
        self._unseen = set(await self._git.list(*_UNSEEN))
        self._untracked = await self._git.list(*_UNTRACKED, among=self._unseen)

    async def _bring_up_to_date(self, modified: list[str]) -> None:
        # Git's listing of folders passes over one that took the place of an indexed file.
        folders = [n for n in modified if n in self._before and self._before[n].is_folder]
        self._untracked += await self._git.list(*_UNTRACKED, among=folders)
        stale = {*modified, *self._doubtful, *self._untracked}
        self._before |= await self._statuses(self._untracked)
        fresh = self._within_limits(stale, self._before)
        self._unkept = stale - fresh
        dropped = self._doubtful | self._unkept.intersection(modified)
        await self._git.update("--force-remove", dropped)
        await self._git.update("--add", fresh)
        if dropped or self._untracked:
            self._unseen = set(await self._git.list(*_UNSEEN, among=self._unseen | dropped))

    async def differences(self, written: Iterable[str] = ()) -> list[Difference]:
        """The paths in `written` are reported even if they are back to what they were."""
        listed, top = set(await self._git.list("--modified", *_UNTRACKED)), f"{self._root}/"
        names = {*listed, *(path.removeprefix(top) for path in written if path.startswith(top))}
        now = await self._statuses(names)
        # Git looks through a link that took a folder's place, and finds its files unchanged.
        if replaced := tuple(f"{n}/" for n in names if n in now and stat.S_ISLNK(now[n].mode)):
            names.update(n for n in self._before if n.startswith(replaced) and self._is_kept(n))
        readable = self._within_limits(names, now)
        earlier = await self._git.contents(
            {n: self._before[n].size for n in names if self._is_kept(n)}
        )
        return await trio.to_thread.run_sync(self._compare, names, listed, now, readable, earlier)

    def _compare(
        self,
        names: Collection[str],
        listed: Collection[str],
        now: Mapping[str, FileStatus],
        readable: Collection[str],
        earlier: Mapping[str, bytes],
    ) -> list[Difference]:
        differences, top = [], f"{self._root}/"
        for name in sorted(names):
            trio.from_thread.check_cancelled()
            old, new = self._before.get(name), now.get(name)
            if old and new and old.is_folder != new.is_folder:
                old, new = (None, new) if old.is_folder else (old, None)
            if name in earlier or (name in readable and self._is_new(name, old, listed)):
                after = Path(top + name).read_bytes() if name in readable else None
                obstacle = f"it is now {_UNKEPT}" if new and name not in readable else None
                modes = _permissions(old), _permissions(new)
                found = Difference(top + name, earlier.get(name), after, modes, new, obstacle)
                differences.append(found)
                self._note_folders(name, now)
            elif not (old or new or self._is_in_unseen_folder(name)):
                differences.append(Difference(top + name, None, None, (None, None), None, None))
            elif old != new and (name in listed or self._is_kept(name)):
                is_plain = name in readable or self._is_kept(name)
                self.uncovered.append(
                    f"The earlier text of {name} was not kept."
                    if is_plain
                    else f"{name} is {_UNKEPT}."
                )
        return differences

    def _is_kept(self, name: str) -> bool:
        return name in self._before and self._before[name].can_be_kept and name not in self._unkept

    def _is_new(self, name: str, old: FileStatus | None, listed: Collection[str]) -> bool:
        """As opposed to having been there all along, ignored."""
        return not old and (name in listed or not self._is_in_unseen_folder(name))

    def _is_in_unseen_folder(self, name: str) -> bool:
        return not self._unseen.isdisjoint(folders_above(name))

    def _note_folders(self, name: str, now: Mapping[str, FileStatus]) -> None:
        for folder in folders_above(name):
            old, new = (
                _permissions(status) if status and status.is_folder else None
                for status in (self._before.get(folder), now.get(folder))
            )
            if (old is None) != (new is None) and not self._is_in_unseen_folder(folder):
                self.folders[f"{self._root}/{folder}"] = old, new

    def _within_limits(self, names: Collection[str], found: Mapping[str, FileStatus]) -> set[str]:
        """Those of `names` whose contents can be kept."""
        if len(names) > MAX_FILES:
            raise MagentError(f"more than {MAX_FILES:,} files differ from git's index")
        files = [name for name in names if name in found and found[name].can_be_kept]
        if sum(found[name].size for name in files) > _MAX_TOTAL:
            raise MagentError("more than 500 MB of files differ from git's index")
        return {name for name in files if os.access(f"{self._root}/{name}", os.R_OK)}

    async def _statuses(self, names: Collection[str]) -> dict[str, FileStatus]:
        return await trio.to_thread.run_sync(statuses, self._root, names) if names else {}


def _permissions(status: FileStatus | None) -> int | None:
    return stat.S_IMODE(status.mode) if status else None
