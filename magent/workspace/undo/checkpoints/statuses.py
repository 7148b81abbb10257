"""What is at each of many names in a project. Blocking."""

import os
import stat
from collections.abc import Iterable, Iterator

import trio
from msgspec import Struct

_MAX_FILE = 20 * 2**20


class FileStatus(Struct, frozen=True, gc=False):
    mode: int
    size: int
    written: float
    changed: float

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def can_be_kept(self) -> bool:
        return stat.S_ISREG(self.mode) and self.size <= _MAX_FILE


def statuses(root: str, names: Iterable[str]) -> dict[str, FileStatus]:
    """Those of `names` that exist, and the folders above them. Nothing exists beyond a link."""
    found: dict[str, FileStatus] = {}
    folders = {"": True}
    top = os.open(root, os.O_RDONLY)  # shorter paths are quicker to look up
    try:
        for name in names:
            _look(name, top, found, folders)
    finally:
        os.close(top)
    return found


def _look(name: str, top: int, found: dict[str, FileStatus], folders: dict[str, bool]) -> None:
    if (parent := name.rpartition("/")[0]) not in folders:
        trio.from_thread.check_cancelled()
        _look(parent, top, found, folders)
        folders[parent] = parent in found and found[parent].is_folder
    if folders[parent]:
        try:
            s = os.lstat(name, dir_fd=top)
        except OSError:
            return
        found[name] = FileStatus(s.st_mode, s.st_size, s.st_mtime, s.st_ctime)


def folders_above(name: str) -> Iterator[str]:
    while name := name.rpartition("/")[0]:
        yield name
