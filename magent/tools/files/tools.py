"""Reading, writing and editing files, guarded by revisions."""

import functools
from typing import Annotated, Literal

from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.text import printable
from magent.content.tools import Diff, ToolResult
from magent.permissions.grants import Grant
from magent.tools.calls.approvals import confirm
from magent.tools.files.editing import Change, Edit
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


class WriteFile(Arguments, frozen=True):
    path: str
    content: str
    expected_revision: str

    def change(self) -> Change:
        return Change(self.path, self.expected_revision, self.content)


class EditFile(Arguments, frozen=True):
    path: str
    expected_revision: str
    old_text: str | None = None
    new_text: str | None = None
    edits: tuple[Edit, ...] = ()
    replace_all: bool = False

    def change(self) -> Change:
        edits = self.edits
        if self.old_text and self.new_text is not None:
            edits = (Edit(self.old_text, self.new_text), *edits)
        elif self.old_text or self.new_text or not edits:
            message = "Give a non-empty old_text with new_text, or a list of edits."
            raise MagentError(message, "invalid_arguments")
        return Change(self.path, self.expected_revision, edits, self.replace_all)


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
    from magent.tools.files.images import checked_image, image_type

    if not (kind := image_type(page.signature)):
        raise MagentError(f"{path} is binary (revision={page.revision}). Use bash.", "binary")
    data = await call.context.workspace.read(path) or b""
    image, width, height = await compute(len(data), lambda: checked_image(data, kind))
    return ToolResult(f"[{kind} {width}x{height} revision={page.revision}]", images=(image,))


async def _preview(args: WriteFile | EditFile, call: Call) -> tuple[Diff, ...]:
    from magent.tools.files.changing import preview

    return await preview(args.change(), call)


async def _apply(args: WriteFile | EditFile, call: Call) -> ToolResult:
    from magent.tools.files.changing import apply

    return await apply(args.change(), call)


@tool("write", "edit", "tramp-file", subject="path", preview=_preview)
async def write_file(args: WriteFile, call: Call) -> ToolResult:
    """Write a whole file. expected_revision is its latest revision, or `absent` for a new file."""
    return await _apply(args, call)


@tool("edit", "edit", "tramp-file", subject="path", preview=_preview)
async def edit_file(args: EditFile, call: Call) -> ToolResult:
    """Replace old_text, or make several edits to the same revision, all or none.
    Each must match once, unless replace_all.
    """
    return await _apply(args, call)


TOOLS = (read_file, write_file, edit_file)
