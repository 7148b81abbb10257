"""The bound on what undo stores. Blocking."""

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from magent.config.paths import Paths, space_used
from magent.workspace.undo.checkpoints.repository import CHECKPOINTS, LOCK_SUFFIX
from magent.workspace.undo.contents import PINS, SHARED, VERSIONS
from magent.workspace.undo.kept import KEPT, KEPT_DAYS

MAX_DAYS = 30
MAX_BYTES = 2**30
_DAY = 24 * 3600
_INTERVAL = 60


class _Version(Struct):
    used: float
    size: int
    links: list[Path] = []  # its name in every session that shares it
    is_pinned: bool = False


def expire_if_due(paths: Paths) -> None:
    """Expire, unless some process did so within the last minute."""
    stamp = paths.state / "expired-at"
    with contextlib.suppress(OSError):  # another process removed something first
        if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > _INTERVAL:
            stamp.touch()
            expire(paths, time.time())


def expire(paths: Paths, now: float, room: int = MAX_BYTES) -> None:
    """Keep what was used most lately and fits in `room`. Versions come before checkpoints.

    Pinned versions never grow too old, and come first for half of the room. The other half is
    open to all, as the turns that are running have yet to pin theirs.
    """
    for folder in paths.state.glob(f"{KEPT}/*"):
        if now - folder.stat().st_mtime > KEPT_DAYS * _DAY:
            shutil.rmtree(folder)
    oldest, reserved, others = now - MAX_DAYS * _DAY, room // 2, []
    for version in sorted(_versions(paths), key=lambda each: -each.used):
        if version.is_pinned and (reserved := reserved - version.size) >= 0:
            room -= version.size
        else:
            others.append(version)
    for version in others:
        is_too_old = version.used < oldest and not version.is_pinned
        if is_too_old or (room := room - version.size) < 0:
            for link in version.links:
                link.unlink()
    for used, lock in sorted(_checkpoint_locks(paths), reverse=True):
        if (room := room - space_used(lock.with_suffix(""))) < 0 or used < oldest:
            _remove_unless_in_use(lock)
    for link in paths.state.glob(f"{SHARED}/*"):
        if not link.exists():
            link.unlink()


def _versions(paths: Paths) -> Iterable[_Version]:
    found: dict[int, _Version] = {}
    for session in paths.state.glob("sessions/*"):
        pinned = set((session / PINS).read_text().split()) if (session / PINS).exists() else set()
        for link in session.glob(f"{VERSIONS}/*"):
            status = link.stat()
            version = found.setdefault(
                status.st_ino, _Version(status.st_mtime, status.st_blocks * 512)
            )
            version.links.append(link)
            version.is_pinned |= link.name in pinned
    return found.values()


def _checkpoint_locks(paths: Paths) -> Iterator[tuple[float, Path]]:
    locks = paths.state.glob(f"{CHECKPOINTS}/*{LOCK_SUFFIX}")
    return ((os.path.getmtime(lock), lock) for lock in locks)


def _remove_unless_in_use(lock: Path) -> None:
    with lock.open("ab") as held, contextlib.suppress(BlockingIOError):
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
        lock.unlink()
