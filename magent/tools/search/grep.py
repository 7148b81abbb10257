"""Searches with ripgrep or, on a host that has none, with `git grep`."""

import contextlib
import functools
import os
import posixpath
import re
import shlex
from collections.abc import Callable
from functools import partial

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.credentials import MASK, may_be_key_line
from magent.content.text import plain_output
from magent.content.tools import ToolResult
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.output import LiveOutput
from magent.tools.kit.tool import Arguments, tool
from magent.workspace.revisions import compute

RIPGREP_OPTIONS = ("--no-config", "--no-messages", "--null", "--hidden", "--glob=!.git")
_AROUND_MATCH = 120
_LONGEST_ARGUMENT = 20_000

# The name, the line and the column. A name may hold newlines, so it ends only at its NUL.
_ROW = re.compile(rb"([^\0]*)\0(\d+)[:\0](\d+)[:\0]")
_BINARY_NOTE = re.compile(rb"[^\0]*?: (?:WARNING: stopped searching )?binary file [^\0\n]*\)\n")


class _Row(Struct, frozen=True):
    line: int
    column: int
    text: bytes

    def shown(self) -> str:
        start = max(self.column - _AROUND_MATCH, 0) if len(self.text) > 2 * _AROUND_MATCH else 0
        end = start + 2 * _AROUND_MATCH
        shown = plain_output(self.text[start:end].decode(errors="replace").rstrip("\r"))
        is_cut = start or end < len(self.text)
        return f"[line cut; match at column {self.column}] {shown}" if is_cut else shown


_Rows = dict[str, list[_Row]]  # by file


class Grep(Arguments, frozen=True):
    pattern: str
    path: str = "."
    case_sensitive: bool = False


@tool("grep", "search", "project-process", subject="pattern", read_only=True)
async def grep(args: Grep, call: Call) -> ToolResult:
    """Search by regex, skipping ignored and forbidden files. Also returns the files' revisions."""
    context, workspace, pattern = call.context, call.context.workspace, args.pattern
    if "\0" in pattern:
        raise MagentError("A pattern cannot hold a NUL character.", "invalid_arguments")
    query = ["-e", pattern] if args.case_sensitive else ["-i", "-e", pattern]
    backend, folder, argv = await _command(context, query, args.path)
    problems, is_partial = LiveOutput(context.masker), False
    with trio.CancelScope() as enough:
        may_show = functools.cache(context.authority.may_show)
        matches = _Matches(folder, may_show, context.settings.grep_max_matches, enough.cancel)
        ended = await workspace.run(argv, context.environment, matches.feed, problems.write)
        is_partial = ended.status not in (0, 1)
        if is_partial and problems.text() and not matches.count:
            raise MagentError(f"{backend}: {problems.text()}", "invalid_arguments")
    line_filter = [argv[0], "--no-config"] if backend == "ripgrep" else ["grep", "-E"]
    found = await _as_masked(matches.rows, [*line_filter, "-q", *query], context)
    revisions = await workspace.revisions(list(found)) if found else {}
    lines = []
    for file, rows in sorted(found.items()):
        name = file.removeprefix(f"{workspace.root}/")
        if file in revisions:
            lines.append(f"[{name} revision={revisions[file]}]")
        lines += (f"{name}:{row.line}:{row.shown()}" for row in rows)
    lines = lines or ["No matches."]
    if enough.cancel_called:
        lines.append("[There are more matches. Narrow the pattern or the path.]")
    if is_partial:
        lines.append("[Some files could not be searched.]")
    if backend == "git-grep":
        lines.append("[By git grep: POSIX extended regex; it skips even a named ignored folder.]")
    return ToolResult("\n".join(lines), metadata={"backend": backend})


async def _as_masked(found: _Rows, line_filter: list[str], context: TurnContext) -> _Rows:
    """A line with a credential counts only if the rest of it matches, so none can be probed."""
    kept: _Rows = {}
    for path, rows in found.items():
        texts = [context.masker.mask(row.text) for row in rows]
        if any(may_be_key_line(row.text) for row in rows):
            with contextlib.suppress(MagentError, OSError):  # it is too large to be a key's file
                data = await context.workspace.read(path) or b""
                if b"PRIVATE KEY" in data:
                    lines = (await compute(len(data), partial(context.masker.mask, data))).split(
                        b"\n"
                    )
                    texts = [b"".join(lines[row.line - 1 : row.line]) for row in rows]
        for row, text in zip(rows, texts, strict=True):
            if text == row.text or await _any_matches(MASK.split(text), line_filter, context):
                kept.setdefault(path, []).append(replace(row, text=text))
    return kept


async def _any_matches(parts: list[bytes], line_filter: list[str], context: TurnContext) -> bool:
    texts = [
        os.fsdecode(part[:_LONGEST_ARGUMENT].replace(b"\0", b"")) for part in parts[:20] if part
    ]
    script = f"printf '%s\\n' \"$@\" | {shlex.join(line_filter)}"
    argv = ["sh", "-c", script, "sh", *texts]
    ended = await context.workspace.run(argv, context.environment, lambda output: None)
    return bool(texts) and not ended.status


async def _command(context: TurnContext, query: list[str], path: str) -> tuple[str, str, list[str]]:
    """The backend, the folder its names are relative to, and its argv."""
    workspace = context.workspace
    if (kind := await workspace.kind(path)) not in ("file", "folder"):
        raise MagentError(f"{path} is a pipe or a device, not a regular file.", "not_a_file")
    if ripgrep := await workspace.which("rg", context.environment):
        return "ripgrep", "", [ripgrep, *RIPGREP_OPTIONS, "--column", "-H", *query, "--", path]
    if not (git := await workspace.which("git", context.environment)):
        raise MagentError(
            "grep needs ripgrep (rg) or git on the project's host, which has neither.",
            "missing_program",
        )
    # From the root, git sees the ignore files above `path` too.
    inside = path.startswith(f"{workspace.root}/")
    folder = workspace.root if inside else path if kind == "folder" else posixpath.dirname(path)
    argv = [git, "-C", folder, "--literal-pathspecs", "grep", "--no-index", "--no-color", "-EInz"]
    argv += ["--exclude-standard"] if kind == "folder" else []
    return "git-grep", folder, [*argv, "--column", *query, "--", posixpath.relpath(path, folder)]


class _Matches:
    """Collects the rows of files that may be shown, and calls `stop` at one more than `limit`.

    Other files leave no trace: even a count of them would let a pattern test their contents.
    """

    def __init__(
        self, folder: str, may_show: Callable[[str], bool], limit: int, stop: Callable[[], None]
    ) -> None:
        self.rows: _Rows = {}
        self.count = 0
        self._folder, self._may_show, self._limit, self._stop = folder, may_show, limit, stop
        self._pending = bytearray()

    def feed(self, piece: bytes) -> None:
        if self.count > self._limit:
            return
        self._pending += piece
        if b"\n" not in piece:
            return
        data, position = bytes(self._pending), 0
        while self.count <= self._limit:
            if note := _BINARY_NOTE.match(data, position):
                position = note.end()
                continue
            if not (row := _ROW.match(data, position)) or (end := data.find(b"\n", row.end())) < 0:
                break
            path = posixpath.join(self._folder, os.fsdecode(row[1]))
            if self._may_show(path):
                self._add(path, int(row[2]), int(row[3]), data[row.end() : end])
            position = end + 1
        del self._pending[:position]

    def _add(self, path: str, line: int, column: int, text: bytes) -> None:
        self.count += 1
        if self.count > self._limit:
            self._stop()
            return
        self.rows.setdefault(path, []).append(_Row(line, column, text))
