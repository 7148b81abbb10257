"""Reading, writing and editing files, guarded by revisions."""

from typing import Annotated, Literal

from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.tools import Diff, ToolResult
from magent.tools.context import Call
from magent.tools.editing import diffs_between, edited, rewritten
from magent.tools.paging import Pager, revision_of
from magent.tools.tool import Arguments, tool

Positive = Annotated[int, Meta(ge=1)]


class ReadFile(Arguments, frozen=True):
    path: str
    source: Literal["disk"]
    start_line: Positive = 1
    line_count: Positive = 200
    start_column: Positive = 1


class WriteFile(Arguments, frozen=True):
    path: str
    content: str
    expected_revision: str


class EditFile(Arguments, frozen=True):
    path: str
    old_text: Annotated[str, Meta(min_length=1)]
    new_text: str
    expected_revision: str


@tool("read", "read", "tramp-file", subject="path", read_only=True)
async def read_file(args: ReadFile, call: Call) -> ToolResult:
    """Read a page of a file, and get its revision."""
    pager = Pager(args.start_line, args.start_column, args.line_count)
    await call.context.workspace.scan(args.path, pager.feed)
    page = pager.page()
    if page.is_binary:
        raise MagentError(f"{args.path} is binary. Inspect it with bash.", "binary")
    if args.start_line > max(page.total_lines, 1):
        raise MagentError(f"The file has only {page.total_lines} lines.", "invalid_arguments")
    header = (
        f"source={args.source} modified=false revision={page.revision} "
        f"lines={args.start_line}-{page.last_line} total_lines={page.total_lines} has_more="
    )
    if page.next_column:
        header += f"true line_cut=true next_start_line={page.last_line}"
        header += f" next_start_column={page.next_column}"
    elif page.last_line < page.total_lines:
        header += f"true next_start_line={page.last_line + 1}"
    else:
        header += "false"
    return ToolResult(f"[{header}]\n{page.text}", metadata={"revision": page.revision})


async def _plan(args: WriteFile | EditFile, call: Call) -> tuple[bytes | None, bytes]:
    """The file's bytes now, and as the call would leave them."""
    old = await call.context.workspace.read(args.path)
    if old is None and (isinstance(args, EditFile) or args.expected_revision != "absent"):
        raise MagentError(
            f"{args.path} does not exist. Create it with write_file and the revision `absent`.",
            "stale_revision",
        )
    if revision_of(old) != args.expected_revision:
        raise MagentError(
            f"{args.path} is not at that revision. Read it again, then redo the change.",
            "stale_revision",
        )
    if isinstance(args, WriteFile):
        return old, rewritten(old, args.content)
    return old, edited(old or b"", args.old_text, args.new_text)


async def _preview(args: WriteFile | EditFile, call: Call) -> tuple[Diff, ...]:
    return diffs_between(args.path, *await _plan(args, call))


async def _apply(args: WriteFile | EditFile, call: Call) -> ToolResult:
    old, new = await _plan(args, call)
    await call.context.workspace.write(args.path, new, replaces=old)
    revision = revision_of(new)
    return ToolResult(
        f"Saved {args.path}. revision={revision}",
        diffs=diffs_between(args.path, old, new),
        metadata={"revision": revision},
    )


@tool("write", "edit", "tramp-file", subject="path", preview=_preview)
async def write_file(args: WriteFile, call: Call) -> ToolResult:
    """Write a whole file. expected_revision is its latest revision, or `absent` for a new file."""
    return await _apply(args, call)


@tool("edit", "edit", "tramp-file", subject="path", preview=_preview)
async def edit_file(args: EditFile, call: Call) -> ToolResult:
    """Replace old_text, which must occur exactly once. Returns the new revision."""
    return await _apply(args, call)


TOOLS = (read_file, write_file, edit_file)
