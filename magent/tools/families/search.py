"""Finding text and files."""

import hashlib
import os

import trio

from magent.config.errors import MagentError
from magent.content.text import plain_output
from magent.content.tools import ToolResult
from magent.permissions.authority import Access
from magent.tools.context import Call
from magent.tools.output import LiveOutput
from magent.tools.tool import Arguments, tool

MAX_FILES = 500
_AROUND_MATCH = 120


class Grep(Arguments, frozen=True):
    pattern: str
    path: str = "."
    case_sensitive: bool = False


class Glob(Arguments, frozen=True):
    pattern: str
    path: str = "."


class _Matches:
    """Collects ripgrep's rows from files that may be read, and stops it at the limit."""

    def __init__(self, call: Call, enough: trio.CancelScope) -> None:
        self.rows: list[tuple[str, int, str]] = []
        self.withheld: set[str] = set()
        self._context, self._enough = call.context, enough
        self._pending = bytearray()

    def feed(self, piece: bytes) -> None:
        self._pending += piece
        if b"\n" in piece and not self._enough.cancel_called:
            *lines, self._pending = self._pending.split(b"\n")
            for line in lines:
                self._add(bytes(line))

    def _add(self, row: bytes) -> None:
        name, is_match, rest = row.partition(b"\0")
        path = os.fsdecode(name)
        if not is_match or path in self.withheld:
            return
        if self._context.authority.decide(Access("read", path)) != "allow":
            self.withheld.add(path)
        elif len(self.rows) == self._context.settings.grep_max_matches:
            self._enough.cancel()
        else:
            number, column, text = rest.split(b":", 2)
            start = max(int(column) - _AROUND_MATCH, 0) if len(text) > 2 * _AROUND_MATCH else 0
            end = start + 2 * _AROUND_MATCH
            shown = plain_output(text[start:end].decode(errors="replace").rstrip("\r"))
            if start or end < len(text):
                shown = f"[line cut; match at column {int(column)}] {shown}"
            self.rows.append((path, int(number), shown))


@tool("grep", "search", "project-process", subject="pattern", read_only=True)
async def grep(args: Grep, call: Call) -> ToolResult:
    """Search file contents by regex, honouring ignore files. Also returns the files' revisions."""
    workspace, environment = call.context.workspace, call.context.environment
    await workspace.check_searchable(args.path)
    if not (ripgrep := await workspace.which("rg", environment)):
        raise MagentError("grep needs ripgrep (rg), which is not installed.", "missing_program")
    argv = [ripgrep, "--no-config", "--null", "--column", "-H", "--hidden", "--glob=!.git"]
    argv += ["-s" if args.case_sensitive else "-i", "-e", args.pattern, "--", args.path]
    problems = LiveOutput()
    with trio.CancelScope() as enough:
        matches = _Matches(call, enough)
        ended = await workspace.run(argv, environment, matches.feed, problems.write)
        if ended.status > 1 and not matches.rows:
            raise MagentError(problems.text(), "invalid_arguments")
    lines = []
    for path in sorted({path for path, _, _ in matches.rows}):
        digest = hashlib.sha256()
        await workspace.scan(path, digest.update)
        lines.append(f"[{path.removeprefix(f'{workspace.root}/')} revision={digest.hexdigest()}]")
    for path, number, text in sorted(matches.rows):
        lines.append(f"{path.removeprefix(f'{workspace.root}/')}:{number}:{text}")
    if enough.cancel_called:
        lines.append("[There are more matches. Narrow the pattern or the path.]")
    if matches.withheld:
        lines.append(f"[Withheld: {len(matches.withheld)} matching files that you may not read.]")
    return ToolResult("\n".join(lines) or "No matches.", metadata={"backend": "ripgrep"})


@tool("glob", "search", "tramp-file", subject="pattern", read_only=True)
async def glob(args: Glob, call: Call) -> ToolResult:
    """List files below path whose relative name matches pattern, such as `**/*.py`."""
    from wcmatch import glob as globbing

    names = await call.context.workspace.files(args.path)
    flags = globbing.GLOBSTAR | globbing.DOTGLOB | globbing.BRACE
    found = sorted(globbing.globfilter(names, args.pattern, flags=flags))
    lines = [os.path.join(args.path, name) for name in found[:MAX_FILES]]
    if len(found) > MAX_FILES:
        lines.append(f"[{len(found) - MAX_FILES} more. Narrow the pattern or the path.]")
    return ToolResult("\n".join(lines) or "No files match.")


TOOLS = (grep, glob)
