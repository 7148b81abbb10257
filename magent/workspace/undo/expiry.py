"""The bound on what undo stores. Blocking."""

import contextlib
import fcntl
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from magent.config.paths import Paths, space_used
from magent.workspace.undo.checkpoints.repository import CHECKPOINTS, LOCK_SUFFIX
from magent.workspace.undo.contents import PINS, SHARED, VERSIONS
from magent.workspace.undo.kept import KEPT, KEPT_DAYS

MAX_DAYS = 30
MAX_BYTES = 2**30
_DAY = 24 * 3600
_INTERVAL = 60


def expire_if_due(paths: Paths) -> None:
    """Expire, unless some process did so within the last minute."""
    stamp = paths.state / "expired-at"
    with contextlib.suppress(OSError):  # another process removed something first
        if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > _INTERVAL:
            stamp.touch()
            expire(paths, time.time())


def expire(paths: Paths, now: float, room: int = MAX_BYTES) -> None:
    """Keep what was used most lately and fits in `room`. Versions come before checkpoints."""
    for folder in paths.state.glob(f"{KEPT}/*"):
        if now - folder.stat().st_mtime > KEPT_DAYS * _DAY:
            shutil.rmtree(folder)
    oldest = now - MAX_DAYS * _DAY
    for used, size, links in sorted(_unpinned_versions(paths), reverse=True):
        if (room := room - size) < 0 or used < oldest:
            for link in links:
                link.unlink()
    for used, lock in sorted(_checkpoint_locks(paths), reverse=True):
        if (room := room - space_used(lock.with_suffix(""))) < 0 or used < oldest:
            _remove_unless_in_use(lock)
    for link in paths.state.glob(f"{SHARED}/*"):
        if not link.exists():
            link.unlink()


def _unpinned_versions(paths: Paths) -> Iterator[tuple[float, int, list[Path]]]:
    """When each was last used, its size, and its name in every session that shares it."""
    links: dict[tuple[float, int, int], list[Path]] = defaultdict(list)
    for session in paths.state.glob("sessions/*"):
        pinned = set((session / PINS).read_text().split()) if (session / PINS).exists() else set()
        for version in session.glob(f"{VERSIONS}/*"):
            if version.name not in pinned:
                status = version.stat()
                links[status.st_mtime, status.st_blocks * 512, status.st_ino].append(version)
    return ((used, size, names) for (used, size, _), names in links.items())


def _checkpoint_locks(paths: Paths) -> Iterator[tuple[float, Path]]:
    locks = paths.state.glob(f"{CHECKPOINTS}/*{LOCK_SUFFIX}")
    return ((os.path.getmtime(lock), lock) for lock in locks)


def _remove_unless_in_use(lock: Path) -> None:
    with lock.open("ab") as held, contextlib.suppress(BlockingIOError):
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
        lock.unlink()
