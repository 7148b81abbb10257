"""Notices that Magent's own files have changed under the running process."""

import time
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_STARTED = time.time_ns()


def installation() -> int | None:
    """Changes whenever Magent is upgraded, reinstalled or removed."""
    try:
        return (_PACKAGE / "version.py").stat().st_ctime_ns
    except OSError:
        return None


def has_changed() -> bool:
    """Slower than `installation`, but it also sees a checkout that was pulled."""
    try:
        sources = [_PACKAGE / "version.py", *_PACKAGE.rglob("*.py")]
        return any(source.stat().st_ctime_ns > _STARTED for source in sources)
    except OSError:
        return True
