"""read_file: a page of text with its revision, or an image."""

import functools
from typing import Annotated, Literal

from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.text import printable
from magent.content.tools import ToolResult
from magent.permissions.grants import Grant
from magent.tools.calls.approvals import confirm
from magent.tools.files.images import checked_image, image_type
from magent.tools.files.paging import Page, Pager
from magent.tools.kit.context import Call
from magent.tools.kit.output import UNMASKED
from magent.tools.kit.tool import Arguments, tool
from magent.workspace.revisions import compute

Positive = Annotated[int, Meta(ge=1)]


class ReadFile(Arguments, frozen=True):
    path: str
    source: Literal["disk", "live-buffer"]
    start_line: Positive = 1
    line_count: Positive = 200
    start_column: Positive = 1
    unmask: bool = False


@tool("read", "read", "tramp-file", subject="path", read_only=True)
async def read_file(args: ReadFile, call: Call) -> ToolResult:
    """Read a page of text, with its revision, or see an image. live-buffer has unsaved edits.
    Credentials show as masks, which edits keep; unmask asks the user to show them."""
    if args.unmask:
        question = f"Show the model the credentials in {args.path}, unmasked."
        await confirm(call, printable(question), grant=Grant("read", f"{args.path} unmasked"))
    masker = None if args.unmask else call.context.masker
    pager, modified = Pager(args.start_line, args.start_column, args.line_count, masker), False
    if args.source == "disk":
        await call.context.workspace.scan(args.path, pager.feed)
    else:
        buffer = await call.context.workspace.read_buffer(args.path)
        modified = buffer.modified
        await compute(len(buffer.data), functools.partial(pager.feed, buffer.data))
    page = pager.page()
    if page.is_binary:
        return await _picture(args.path, page, call)
    if args.start_line > max(page.total_lines, 1):
        raise MagentError(f"The file has only {page.total_lines} lines.", "invalid_arguments")
    header = (
        f"source={args.source} modified={str(modified).lower()} revision={page.revision} "
        f"lines={args.start_line}-{page.last_line} total_lines={page.total_lines} has_more="
    )
    if page.next_column:
        header += f"true line_cut=true next_start_line={page.last_line}"
        header += f" next_start_column={page.next_column}"
    elif page.last_line < page.total_lines:
        header += f"true next_start_line={page.last_line + 1}"
    else:
        header += "false"
    metadata = {"revision": page.revision} | ({UNMASKED: True} if args.unmask else {})
    return ToolResult(f"[{header}]\n{page.text}", metadata=metadata)


async def _picture(path: str, page: Page, call: Call) -> ToolResult:
    if not (kind := image_type(page.signature)):
        raise MagentError(f"{path} is binary (revision={page.revision}). Use bash.", "binary")
    data = await call.context.workspace.read(path) or b""
    image, width, height = await compute(len(data), lambda: checked_image(data, kind))
    return ToolResult(f"[{kind} {width}x{height} revision={page.revision}]", images=(image,))
