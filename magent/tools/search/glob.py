"""Lists files by name: with ripgrep where it may run, and otherwise by walking the tree."""

import functools
import heapq
import os
import posixpath
import re
from collections.abc import Callable

from magent.config.errors import MagentError
from magent.content.tools import ToolResult
from magent.tools.files.lookalikes import naming_lookalikes
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.tool import Arguments, tool
from magent.tools.search.backend import ripgrep_options

MAX_FILES = 500
IGNORED = "Ignored files were skipped: to search one, give it or its folder as path."


class Glob(Arguments, frozen=True):
    pattern: str
    path: str = "."


@tool("glob", "search", "tramp-file", subject="pattern", read_only=True)
async def glob(args: Glob, call: Call) -> ToolResult:
    """List unignored files below path whose relative name matches pattern, such as `**/*.py`."""
    context, workspace, folder = call.context, call.context.workspace, args.path
    async with naming_lookalikes(folder, context):
        if await workspace.kind(folder) != "folder":
            raise MagentError(f"{folder} is not a folder.", "invalid_arguments")
    top = posixpath.join(folder, "")
    names = _Names(args.pattern.removeprefix(top).removeprefix("./"))
    if not workspace.remote and (ripgrep := await workspace.which("rg", context.environment)):
        await _list_with(ripgrep, context, top, names)
    else:
        from magent.workspace.walk import walk  # noqa: PLC0415

        await walk(workspace, folder, names.may_be_in, names.take)
    paths = [top + name for name in heapq.nsmallest(MAX_FILES, names.first)]
    shown = list(filter(context.authority.may_show, paths))
    lines = [path.removeprefix(f"{workspace.root}/") for path in shown]
    if withheld := len(paths) - len(shown):
        lines.append(f"[{withheld} that you may not read.]")
    if names.count > MAX_FILES:
        lines.append(f"[{names.count - MAX_FILES} more. Narrow the pattern or the path.]")
    return ToolResult("\n".join(lines) or f"No files match. {IGNORED}")


@functools.lru_cache(64)
def name_matcher(pattern: str) -> Callable[[str], object]:
    from wcmatch.glob import BRACE, DOTGLOB, GLOBSTAR, translate  # noqa: PLC0415

    try:
        return re.compile("|".join(translate(pattern, flags=GLOBSTAR | DOTGLOB | BRACE)[0])).match
    except Exception as error:  # wcmatch's own limit has no public class
        raise MagentError(f"Simplify the pattern: {error}", "invalid_arguments") from None


class _Names:
    """Counts the names that match, and keeps those that may be among the first in order."""

    def __init__(self, pattern: str) -> None:
        if pattern.startswith(("/", "~/", "../")) or not pattern:
            message = "The pattern is relative to `path`, as in `**/*.py`. Put the folder there."
            raise MagentError(message, "invalid_arguments")
        self._matches = name_matcher(pattern)
        self.pattern = pattern
        # With a slash inside braces, the parts say nothing about depth.
        self.parts = ["**", "*"] if re.search(r"\{[^}]*/|\{.*\{", pattern) else pattern.split("/")
        self.first: list[str] = []
        self.count = 0
        self.are_matched = False  # whether only names that match are passed to `take`
        self._last = chr(0x10FFFF)

    def take(self, names: list[str]) -> None:
        found = names if self.are_matched else list(filter(self._matches, names))
        self.count += len(found)
        self.first += filter(self._last.__gt__, found)
        if len(self.first) > 2 * MAX_FILES:
            self.first = sorted(self.first)[:MAX_FILES]
            self._last = self.first[-1]

    def may_be_in(self, folder: str) -> bool:
        for name, part in zip(folder.split("/"), self.parts, strict=False):
            if "**" in part:
                return True
            if not name_matcher(part)(name):
                return False
        return folder.count("/") + 1 < len(self.parts)


async def _list_with(ripgrep: str, context: TurnContext, top: str, names: _Names) -> None:
    argv = [ripgrep, *await ripgrep_options(context, top), "--files"]
    if not any("**" in part for part in names.parts):
        argv.append(f"--max-depth={len(names.parts)}")
    # A type spares us most names. Unlike --glob, it does not override the ignore files.
    if re.fullmatch(r"(?:[\w.-]|\*(?!\*))+", names.parts[-1]):
        argv += [f"--type-add=wanted:{names.parts[-1]}", "--type=wanted"]
        names.are_matched = names.parts[:-1] == ["**"] and names.parts == names.pattern.split("/")
    unfinished = b""

    def feed(piece: bytes) -> None:
        nonlocal unfinished
        whole, _, unfinished = (unfinished + piece).rpartition(b"\0")
        names.take(f"\0{os.fsdecode(whole)}".split(f"\0{top}")[1:])

    ended = await context.workspace.run([*argv, top], context.environment, feed, lambda _: None)
    if ended.status < 0:
        raise MagentError(f"ripgrep was killed by signal {-ended.status}.", "exit_status")
