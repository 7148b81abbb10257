"""Kills running commands if Magent itself is killed.

One small shell hears through a pipe which process groups start and end. The pipe closes only
when this process dies, and the shell then kills the groups that have not ended.

A command has no number until it runs. So the shell first hears of a mark in its environment, and
looks for that in /proc if no number follows.
"""

import contextlib
import functools
import logging
import os
from collections.abc import Iterator, Mapping

from magent.content.ids import new_id

_SCRIPT = """
live=' '
while read -r change group; do
    mark=
    case $change$live in
        =*) mark=$group ;;
        +*) live="$live-$group " ;;
        *" -$group "*) live="${live%% -$group *} ${live#* -$group }" ;;
    esac
done
[ "$live" = ' ' ] || kill -s KILL -- $live
[ -n "$mark" ] && sleep 0.2 || exit  # until it has taken on its environment
for file in $(grep -lsF "MAGENT_MARK=$mark" /proc/[0-9]*/environ); do
    folder=${file%/*}
    kill -s KILL -- "-${folder##*/}" "${folder##*/}"
done
"""


def marked(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment for a command that starts at once, and is then `watched`."""
    mark = new_id()
    _report(b"= %s\n" % mark.encode())
    return {**environment, "MAGENT_MARK": mark}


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
