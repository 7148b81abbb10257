"""Runs a command on a remote host so that it behaves as a local one does.

TRAMP gives a process one terminal, limits its command line, and cannot kill its children. So
Emacs starts only a short shell loop, which reads the real script from that terminal. The script
hides the terminal from the command, and leaves a watcher on it: one more line of input, or a
hang-up, makes the watcher kill the command's process group. Markers frame the output.
"""

import contextlib
import os
import shlex
from collections.abc import Sequence

import trio

from magent.config.errors import MagentError
from magent.content.ids import new_id
from magent.content.text import plain_output
from magent.editor.protocol import Editor, EditorError
from magent.editor.remote import Converse, StartProcess, StopProcess
from magent.workspace.processes.environment import command_environment
from magent.workspace.protocol import Exit, Sink

_START_SECONDS = 90
_ANSWER_SECONDS = 60
_STOP_SECONDS = 3
_LINE_BYTES = 150  # escaped, a line stays under every terminal's limit

_LOADER = (
    'stty -opost -echo 2>/dev/null; printf "<%s>" "$0"; s=; '
    'while IFS= read -r l && [ "$l" != . ]; do s=$s${l#:}; done; '
    '[ "$l" = . ] && eval "$(printf %b "$s")"'
)
# The watcher holds the output open, so the connection outlasts the reading of its last bytes.
_WATCHED = (
    '( (trap "" HUP TERM; read -r _; kill -TERM 0; sleep 0.5; kill -KILL 0) <&4 >/dev/null 2>&1 '
    '& ); exec "$@" </dev/null 3>&- 4<&-'
)


async def run_remotely(
    editor: Editor,
    remote: str,
    directory: str,
    argv: Sequence[str],
    stdout: Sink,
    stderr: Sink | None,
) -> Exit:
    key = new_id()
    frames = _Frames(f"<{key}>".encode(), stdout)
    script = _as_input(_script(directory, argv, apart=stderr is not None))
    try:
        start = StartProcess(remote + directory, key, ["/bin/sh", "-c", _LOADER, key])
        await editor.ask(start, _START_SECONDS)
        while not frames.is_complete:
            text, script = (script, "") if frames.has_begun else ("", script)
            output = await editor.ask(Converse(key, text), _ANSWER_SECONDS)
            frames.feed(output.data)
            if output.ended and not frames.is_complete:
                raise MagentError(
                    f"The connection to {remote} ended before the command did, so it may have "
                    f"run in part. {plain_output(frames.noise.decode(errors='replace'))}".strip(),
                    "connection_lost",
                )
    finally:
        with trio.move_on_after(_STOP_SECONDS, shield=True), contextlib.suppress(EditorError):
            await editor.ask(StopProcess(key))
    status, _, problems = frames.trailer.partition(b" ")
    if stderr:
        stderr(problems)
    return Exit(int(status))


def _script(directory: str, argv: Sequence[str], apart: bool) -> str:
    variables = [f"{name}={value}" for name, value in command_environment({}, ()).items()]
    command = f"$leader /bin/sh -c {shlex.join([_WATCHED, 'sh', 'env', *variables, *argv])}"
    command = f"cd {shlex.quote(directory)} && {command}"
    run = f"problems=$({{ {command}; }} 2>&1 >&3)" if apart else f"{{ {command}; }} 2>&1"
    return f"""
        unset BASH_ENV problems
        leader=$(command -v setsid)
        exec 4<&0
        {{ {run}; printf '<%s>%s %s<%s>' "$0" $? "$problems" "$0"; }} 3>&1 | cat
    """


def _as_input(script: str) -> str:
    """Short lines of plain ASCII, which no terminal changes, for `printf %b` to restore."""
    data = os.fsencode(script)
    lines = (data[start : start + _LINE_BYTES] for start in range(0, len(data), _LINE_BYTES))
    return "".join(f":{''.join(map(_escaped, line))}\n" for line in lines) + ".\n"


def _escaped(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and byte != ord("\\") else f"\\0{byte:03o}"


class _Frames:
    """Splits `noise MARK output MARK trailer MARK`, however it is cut, and streams the output."""

    def __init__(self, mark: bytes, stdout: Sink) -> None:
        self.noise = self.trailer = b""
        self._mark, self._stdout = mark, stdout
        self._marks_seen = 0
        self._held = b""

    @property
    def has_begun(self) -> bool:
        return self._marks_seen > 0

    @property
    def is_complete(self) -> bool:
        return self._marks_seen > 2

    def feed(self, data: bytes) -> None:
        *whole, rest = (self._held + data).split(self._mark)
        for part in whole:
            self._take(part)
            self._marks_seen += 1
        start = rest.rfind(self._mark[:1])
        cut = start if start >= 0 and self._mark.startswith(rest[start:]) else len(rest)
        self._take(rest[:cut])
        self._held = rest[cut:]

    def _take(self, part: bytes) -> None:
        if self._marks_seen == 0:
            self.noise = (self.noise + part)[-1000:]
        elif self._marks_seen == 1 and part:
            self._stdout(part)
        elif self._marks_seen == 2:
            self.trailer += part
