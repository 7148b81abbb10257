"""Finding text and files."""

from magent.content.tools import ToolResult
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool


class Grep(Arguments, frozen=True):
    pattern: str
    path: str = "."
    case_sensitive: bool = False


class Glob(Arguments, frozen=True):
    pattern: str
    path: str = "."


@tool("grep", "search", "project-process", subject="pattern", read_only=True)
async def grep(args: Grep, call: Call) -> ToolResult:
    """Search by regex, skipping ignored and forbidden files. Also returns the files' revisions."""
    from magent.tools.search.grep import search

    return await search(call.context, args.pattern, args.path, args.case_sensitive)


@tool("glob", "search", "tramp-file", subject="pattern", read_only=True)
async def glob(args: Glob, call: Call) -> ToolResult:
    """List unignored files below path whose relative name matches pattern, such as `**/*.py`."""
    from magent.tools.search.glob import find

    return await find(call.context, args.pattern, args.path)


TOOLS = (grep, glob)
