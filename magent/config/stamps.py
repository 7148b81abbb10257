"""Tells with one system call whether a file has changed since it was read."""

import os
import time

Stamp = tuple[int, int] | None  # None if there is no such file

UNSETTLED = (0, 0)  # no file has this stamp, so one that is given it is read again
_CLOCK_TICK_NS = 50_000_000


def stamp_of(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return (1, 0)  # something is there; reading it will say what is wrong
    return status.st_ctime_ns, status.st_ino


def settled(stamp: Stamp) -> Stamp:
    """A file changed within this tick of the clock could change again and keep its stamp."""
    return UNSETTLED if stamp and abs(time.time_ns() - stamp[0]) < _CLOCK_TICK_NS else stamp
