"""Blocking operations on local files."""

import contextlib
import hashlib
import os
import stat
import threading
from collections.abc import Sequence
from typing import BinaryIO

import trio

from magent.config.errors import MagentError
from magent.content.ids import new_id
from magent.editor.remote import Kind
from magent.workspace.locks import lock_name
from magent.workspace.protocol import Sink
from magent.workspace.revisions import INLINE_BYTES

_PIECE = 2**20
_FEW_FILES = 8
_QUICK_TO_HASH = 16 * 2**20
_writing = threading.Lock()  # two sessions must not both pass the check and then both write


def open_regular(path: str) -> BinaryIO:
    """Open for reading. A FIFO or a device would block or never end, so it is refused."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode):
        return open(descriptor, "rb")
    os.close(descriptor)
    if stat.S_ISDIR(mode):
        raise MagentError(f"{path} is a folder. List it with glob.", "not_a_file")
    raise MagentError(f"{path} is a pipe or a device, not a regular file.", "not_a_file")


def feed(file: BinaryIO, sink: Sink) -> None:
    while piece := file.read(_PIECE):
        trio.from_thread.check_cancelled()
        sink(piece)


def revisions(paths: Sequence[str]) -> dict[str, str]:
    found = {}
    for path in paths:
        with contextlib.suppress(OSError, MagentError), open_regular(path) as file:
            if os.fstat(file.fileno()).st_size <= _QUICK_TO_HASH:
                found[path] = hashlib.sha256(file.read()).hexdigest()
    return found


def is_little(paths: Sequence[str]) -> bool:
    """Whether reading all of them is quicker than changing threads."""
    if len(paths) > _FEW_FILES:
        return False
    size = 0
    for path in paths:
        with contextlib.suppress(OSError):
            size += os.path.getsize(path)
    return size <= INLINE_BYTES


def lock_owner(path: str) -> str | None:
    lock = lock_name(path)
    if os.path.islink(lock):
        return os.readlink(lock)
    if os.path.isfile(lock):  # where the file system has no links
        with open_regular(lock) as file:
            return file.read(1000).decode(errors="replace")
    return None


def replace(path: str, data: bytes | None, expected: bytes | None, mode: int | None = None) -> None:
    """Put `data` in `path` if it still holds `expected`, keeping its owner and links.

    None stands for no file. The mode is kept too, unless one is given.
    """
    with _writing:
        try:
            with open_regular(path) as file:
                found, old = file.read(), os.fstat(file.fileno())
        except FileNotFoundError:
            found, old = None, None
        if found != expected:
            raise MagentError(f"{path} has just changed. Read it again.", "stale_revision")
        if old and data is not None and mode is None and not os.access(path, os.W_OK):
            raise MagentError(f"{path} is read-only.", "read_only")
        if data is None:
            os.unlink(path)
        elif old and not _may_be_replaced(path, old):
            if mode is not None:
                os.chmod(path, mode)
            _overwrite(path, data, old.st_size)
        else:
            _rename_into_place(path, data, old, mode)


def _may_be_replaced(path: str, old: os.stat_result) -> bool:
    is_only_ours = old.st_nlink == 1 and old.st_uid == os.geteuid()
    return is_only_ours and os.access(os.path.dirname(path), os.W_OK)


def _overwrite(path: str, data: bytes, old_size: int) -> None:
    with open(path, "r+b") as file:
        # Grow first: if the disk is full, the old text has not been touched.
        try:
            file.seek(old_size)
            file.write(data[old_size:])
            file.flush()
        except OSError:
            os.truncate(path, old_size)
            raise
        file.seek(0)
        file.write(data[:old_size])
        file.truncate(len(data))


def _rename_into_place(
    path: str, data: bytes, old: os.stat_result | None, mode: int | None
) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".magent-{new_id()}")
    try:
        with open(draft, "xb") as file:
            if old:
                with contextlib.suppress(PermissionError):
                    os.fchown(file.fileno(), -1, old.st_gid)
                mode = stat.S_IMODE(old.st_mode) if mode is None else mode
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
        os.replace(draft, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise OSError(error.errno, error.strerror, path) from None  # nobody knows the draft


def kind(path: str) -> Kind:
    mode = os.stat(path).st_mode
    return "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other"


def entries(folder: str) -> list[tuple[str, Kind]]:
    with os.scandir(folder) as listing:
        return [(entry.name, _kind_of(entry)) for entry in listing]


def _kind_of(entry: os.DirEntry[str]) -> Kind:
    if entry.is_symlink():
        return "link"
    return "folder" if entry.is_dir() else "file" if entry.is_file() else "other"
