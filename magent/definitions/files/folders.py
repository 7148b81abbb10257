"""Folders of definition files, followed without a restart. Only a changed file is read again."""

import functools
import os
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.stamps import UNSETTLED, Stamp, settled, stamp_of
from magent.content.text import printable
from magent.definitions.files.errors import DefinitionError
from magent.permissions.guards.places import is_within
from magent.workspace.disk import open_regular

T = TypeVar("T")
Reader = Callable[[str, bytes], T]

MAX_FILE, MAX_ENTRIES = 2**20, 5_000
ANY_MARKDOWN = "*.md"
_MAX_DEPTH, _MAX_GROUPS = 5, 500
_QUICK_LOOK = 100


class Problem(Struct, frozen=True):
    path: str
    reason: str

    def __str__(self) -> str:
        return printable(f"{self.path}: {self.reason}")


class Found(Struct, Generic[T], frozen=True, eq=False):
    """A folder's contents. It is the same object until they change, so it can key a cache."""

    items: tuple[T, ...] = ()
    problems: tuple[Problem, ...] = ()
    changed_at: float = 0  # 0 until it has changed under a running Magent


class Folder(Generic[T]):
    """The files `ROOT/**/NAME`; or with no `name`, `ROOT/*.md`.

    What lies beside a `NAME` belongs to it, and is not searched. `name` may be `ANY_MARKDOWN`.
    A file whose real place is outside `inside` is refused.
    """

    def __init__(self, root: str, name: str | None, read: Reader[T], inside: str | None) -> None:
        self._root, self._name, self._read, self._inside = root, name, read, inside
        self._root_stamp: Stamp = None
        self._groups: dict[str, Stamp] = {}  # the folders below the root that were searched
        self._paths: list[str] = []
        self._stamps: list[Stamp] = []
        self._loaded: dict[tuple[str, Stamp], T | Problem] = {}
        self._found: Found[T] = Found()
        self._looked = False
        self._next = 0
        self._unsure: list[int] = []  # files that are not there yet, or have only just changed

    def look(self, quick: bool = False) -> Found[T]:
        """A `quick` look sees every new or removed file, but in a big folder it checks only the
        next hundred for edits."""
        paths = self._paths
        root_stamp = stamp_of(self._root) if os.access(self._root, os.F_OK) else None
        if root_stamp != self._root_stamp or (self._groups and self._has_group_changed()):
            self._groups = {}
            try:
                paths = self._list(self._root, _MAX_DEPTH) if root_stamp else []
            except (MagentError, OSError) as error:
                self._root_stamp = UNSETTLED
                return Found((), (Problem(self._root, reason(error)),))
            self._root_stamp = settled(root_stamp)
        if paths != self._paths or (paths and self._has_changed(quick)):
            self._load(paths)
        self._looked = True
        return self._found

    def _has_group_changed(self) -> bool:
        return any(stamp_of(path) != was for path, was in self._groups.items())

    def _has_changed(self, quick: bool) -> bool:
        paths, stamps = self._paths, self._stamps
        start, end = (self._next, self._next + _QUICK_LOOK) if quick else (0, len(paths))
        if quick:
            self._next = end if end < len(paths) else 0
        return list(map(stamp_of, paths[start:end])) != stamps[start:end] or any(
            stamp_of(paths[at]) != stamps[at] for at in self._unsure
        )

    def _list(self, place: str, depth: int) -> list[str]:
        names = sorted(name for name in os.listdir(place) if not name.startswith("."))
        if len(names) > MAX_ENTRIES:
            raise DefinitionError(f"it holds over {MAX_ENTRIES:,} entries; move some away")
        entries = [f"{place}/{name}" for name in names]
        if self._name in (None, ANY_MARKDOWN):
            files = [entry for entry in entries if entry.endswith(".md")]
            groups = [entry for entry in entries if self._name and not entry.endswith(".md")]
        else:
            owners = [place, *entries] if place == self._root else entries
            files = [f"{owner}/{self._name}" for owner in owners]
            groups = [] if self._name in names else self._without_file(entries)
        return files + [file for group in groups for file in self._list_group(group, depth - 1)]

    def _without_file(self, folders: list[str]) -> list[str]:
        return [each for each in folders if not os.access(f"{each}/{self._name}", os.F_OK)]

    def _list_group(self, place: str, depth: int) -> list[str]:
        """The bounds keep a stray tree, or a circle of links, from costing every turn."""
        if not depth or len(self._groups) >= _MAX_GROUPS or not os.path.isdir(place):
            return []
        real = os.path.realpath(place)
        is_outside = self._inside and not is_within(real, os.path.realpath(self._inside))
        is_circle = is_within(os.path.realpath(os.path.dirname(place)), real)
        if is_outside or is_circle or place.endswith("/node_modules"):
            return []
        self._groups[place] = settled(stamp_of(place))
        try:
            return self._list(place, depth)
        except OSError:  # a folder that is closed to the user holds nothing of theirs
            return []

    def _load(self, paths: list[str]) -> None:
        stamps = list(map(stamp_of, paths))
        self._paths, self._stamps = paths, list(map(settled, stamps))
        self._unsure = [at for at, stamp in enumerate(self._stamps) if stamp in (None, UNSETTLED)]
        self._loaded = {
            (path, kept): self._loaded.get((path, stamp)) or self._load_one(path)
            for path, stamp, kept in zip(paths, stamps, self._stamps, strict=True)
            if stamp
        }
        results = self._loaded.values()
        items = tuple(each for each in results if not isinstance(each, Problem))
        problems = tuple(each for each in results if isinstance(each, Problem))
        if (items, problems) != (self._found.items, self._found.problems):
            self._found = Found(items, problems, time.time() if self._looked else 0)

    def _load_one(self, path: str) -> T | Problem:
        try:
            return self._read(path, read_definition(path, self._inside))
        except (MagentError, OSError) as error:
            return Problem(path, reason(error))


@functools.lru_cache(1024)
def folder(root: str, name: str | None, read: Reader[Any], inside: str | None, /) -> Folder[Any]:
    return Folder(root, name, read, inside)


def read_definition(path: str, inside: str | None = None) -> bytes:
    if inside and not is_within(os.path.realpath(path), os.path.realpath(inside)):
        raise DefinitionError("it is a link that leaves the project; copy the file in")
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE:
            raise DefinitionError(f"it is over {MAX_FILE // 2**20} MB; shorten it")
        return file.read()


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
