"""Blocking operations on local files."""

import contextlib
import os
import stat
import threading
from typing import BinaryIO

import trio

from magent.config.errors import MagentError
from magent.content.ids import new_id
from magent.workspace.protocol import Sink

_PIECE = 2**20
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


def is_locked_by_emacs(path: str) -> bool:
    """Emacs keeps a `.#name` link beside a file for as long as it has unsaved changes."""
    folder, name = os.path.split(path)
    return os.path.lexists(os.path.join(folder, f".#{name}"))


def replace(path: str, data: bytes, expected: bytes | None) -> None:
    """Put `data` in `path` if it still holds `expected`, keeping its mode, owner and links."""
    with _writing:
        try:
            with open_regular(path) as file:
                found, old = file.read(), os.fstat(file.fileno())
        except FileNotFoundError:
            found, old = None, None
        if found != expected:
            raise MagentError(f"{path} has just changed. Read it again.", "stale_revision")
        if old and not os.access(path, os.W_OK):
            raise MagentError(f"{path} is read-only.", "read_only")
        if old and (old.st_nlink > 1 or old.st_uid != os.geteuid()):
            _overwrite(path, data, old.st_size)
        else:
            _rename_into_place(path, data, old)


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


def _rename_into_place(path: str, data: bytes, old: os.stat_result | None) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".magent-{new_id()}")
    try:
        with open(draft, "xb") as file:
            if old:
                with contextlib.suppress(PermissionError):
                    os.fchown(file.fileno(), -1, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def walk(top: str) -> list[str]:
    found: list[str] = []
    folders = [""]
    os.listdir(top)  # a bad starting point is an error; an unreadable subfolder is skipped
    while folders:
        trio.from_thread.check_cancelled()
        folder = folders.pop()
        with contextlib.suppress(OSError), os.scandir(os.path.join(top, folder)) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                    folders.append(f"{folder}{entry.name}/")
                elif entry.is_file():
                    found.append(folder + entry.name)
    return found
