"""Kills running commands if Magent itself is killed.

One small shell hears through a pipe which process groups start and end. The pipe closes only
when this process dies, and the shell then kills the groups that have not ended.
"""

import contextlib
import functools
import logging
import os
from collections.abc import Iterator

_SCRIPT = """
live=' '
while read -r change group; do
    case $change$live in
        +*) live="$live-$group " ;;
        *" -$group "*) live="${live%% -$group *} ${live#* -$group }" ;;
    esac
done
[ "$live" = ' ' ] || kill -s KILL -- $live
"""


@contextlib.contextmanager
def watched(group: int) -> Iterator[None]:
    _report(b"+ %d\n" % group)
    try:
        yield
    finally:
        _report(b"- %d\n" % group)


def _report(line: bytes) -> None:
    try:
        os.write(_watcher(), line)
    except BrokenPipeError:  # someone killed it; the next command starts another
        os.close(_watcher())
        _watcher.cache_clear()
    except OSError:
        logging.getLogger(__name__).exception("could not start the watcher")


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
