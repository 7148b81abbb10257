"""Finds the earlier stages of a line's pipelines that failed, which the shell keeps to itself.

Each such stage already runs in a subshell. It is given an exit trap there, which writes a marker
to the command's output, so the line means just what it did. No I/O.
"""

import re
import signal
from collections.abc import Iterator

from tree_sitter import Node

from magent.content.text import one_line
from magent.permissions.shell.syntax import syntax_tree
from magent.workspace.protocol import Sink

_HARMLESS = (0, 128 + signal.SIGPIPE)  # a later stage that has read enough ends the earlier ones
_MAX_NAMED = 10
_PRELUDE = (
    rb"""exec 213>&1; _magent_stage() { { printf '\0stage %s %s\0' "$1" "$?" >&213; } 2>&-; }; """
)
_MARKER = re.compile(rb"\0stage (\d+) (\d+)\0")
_MARKER_START = re.compile(rb"\0(?:s|st|sta|stag|stage[ \d]{0,12})?\Z")
# Nodes whose last child, or whose body, is what stands before the pipe.
_WRAPPERS = ("list", "pipeline", "negated_command")
# Text in these is shown or quoted somewhere, so it stays as it is.
_LEFT_ALONE = ("function_definition", "heredoc_body")
# A line that traces itself would show the traps, and so would a stage that looks at its shell.
_TRACES = re.compile(rb"\bset\s+(?:-\w+\s+)*(?:-\w*[xET]|\w*trace)")
_LOOKS_AT_SHELL = re.compile(rb"\$\{?(?:\?|_\b|PIPESTATUS)|^(?:jobs|trap|set|declare)\b")
_AFTER_HEREDOC = re.compile(rb"(<<-? ?\S+ +)2>&1")  # valid, but the grammar stumbles over it


class Stages:
    """Run `script` in place of the line, and pass its output through `feed`."""

    def __init__(self, line: str, sink: Sink) -> None:
        self._sink, self._held = sink, b""
        self._failures: dict[tuple[int, int], None] = {}
        source = line.encode(errors="surrogatepass")
        root = syntax_tree(_AFTER_HEREDOC.sub(rb"\1    ", source))
        spans = [] if root.has_error or _TRACES.search(source) else sorted(_earlier_stages(root))
        spans = [(start, end) for start, end in spans if _can_be_watched(source, start, end)]
        self._texts = [source[start:end].decode(errors="replace") for start, end in spans]
        insertions = [(end, b"; } ") for _, end in spans]
        for number, (start, _) in enumerate(spans):
            insertions.append((start, b"{ trap '_magent_stage %d' EXIT; " % number))
        for position, text in sorted(insertions, reverse=True):
            source = source[:position] + text + source[position:]
        self.script = (_PRELUDE + source).decode(errors="surrogatepass") if spans else line

    def feed(self, piece: bytes) -> None:
        data = _MARKER.sub(self._note, self._held + piece)
        cut = (
            unfinished.start()
            if (unfinished := _MARKER_START.search(data, len(data) - 20))
            else None
        )
        self._held = data[cut:] if unfinished else b""
        self._sink(data[:cut])

    def end(self) -> str:
        """A line for each failure, to put after the output."""
        self._sink(self._held)
        return "".join(
            f"\n[In a pipeline, `{one_line(self._texts[number], 80)}` exited with status {status}.]"
            for number, status in list(self._failures)[:_MAX_NAMED]
        )

    def _note(self, marker: re.Match[bytes]) -> bytes:
        number, status = int(marker[1]), int(marker[2])
        if status not in _HARMLESS and number < len(self._texts):
            self._failures[number, status] = None
        return b""


def _earlier_stages(root: Node) -> Iterator[tuple[int, int]]:
    """From the start of each command that a pipe follows, up to that pipe."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in ("|", "|&") and node.parent and node.parent.type == "pipeline":
            if stage := _last_command(node.prev_sibling or _command_of_heredoc(node.parent)):
                yield _start_of(stage), node.start_byte
        elif node.type not in _LEFT_ALONE:
            waiting += node.children


def _last_command(node: Node | None) -> Node | None:
    """The grammar takes `a && b 2>&1 | c` for `(a && b) 2>&1 | c`, so look for the `b`."""
    while node and node.type in (*_WRAPPERS, "redirected_statement"):
        node = node.children[-1] if node.type in _WRAPPERS else node.child_by_field_name("body")
    return node


def _command_of_heredoc(pipeline: Node) -> Node | None:
    """The grammar puts the `| b` of `a <<END | b` inside the here-document."""
    return pipeline.parent and pipeline.parent.parent


def _start_of(stage: Node) -> int:
    """`time` belongs to the whole pipeline."""
    timed = re.match(rb"time\s+(?:-p\s+)?", stage.text or b"")
    return stage.start_byte + (timed.end() if timed else 0)


def _can_be_watched(source: bytes, start: int, end: int) -> bool:
    stage = source[start:end]
    return not (
        _LOOKS_AT_SHELL.search(stage)
        or stage.startswith((b"! ", b"coproc "))
        or (b">" in stage and source.startswith(b"|&", end))  # that redirection comes last
    )
