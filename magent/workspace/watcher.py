"""Kills running commands if Magent itself is killed.

One small shell reads the list of live process groups from a pipe. The pipe closes only when
this process dies, and the shell then kills the groups on the last line it read.
"""

import contextlib
import functools
import os
from collections.abc import Iterator

_SCRIPT = 'while read -r line; do last=$line; done; [ -z "$last" ] || kill -s KILL -- $last'
_groups: set[int] = set()


@contextlib.contextmanager
def watched(group: int) -> Iterator[None]:
    _groups.add(group)
    _report()
    try:
        yield
    finally:
        _groups.discard(group)
        _report()


def _report() -> None:
    line = " ".join(f"-{group}" for group in _groups).encode() + b"\n"
    try:
        os.write(_watcher(), line)
    except BrokenPipeError:
        os.close(_watcher())
        _watcher.cache_clear()
        os.write(_watcher(), line)


@functools.cache
def _watcher() -> int:
    read_end, write_end = os.pipe()
    silenced = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    os.posix_spawn(
        "/bin/sh",
        ["magent-watcher", "-c", _SCRIPT],
        {},
        file_actions=[(os.POSIX_SPAWN_DUP2, read_end, 0), *silenced],
        setpgroup=0,  # out of reach of a Ctrl-C that is meant for Magent
    )
    os.close(read_end)
    return write_end
