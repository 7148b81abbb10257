"""read_file: a page or chosen parts of a text, with its revision, or an image."""

import re
from functools import partial
from typing import Annotated, Literal

import trio
from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.credentials import Masker
from magent.content.images import image_type
from magent.content.text import printable
from magent.content.tools import ToolResult
from magent.permissions.grants import Grant
from magent.tools.calls.approvals import confirm
from magent.tools.files.documents import PDF_SIGNATURE, pdf_text, without_outputs
from magent.tools.files.edits.lineage import Lineage
from magent.tools.files.images import checked_image
from magent.tools.files.lookalikes import naming_lookalikes
from magent.tools.files.paging import Page, Pager
from magent.tools.files.parts import numbered, show_parts, split_lines
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.output import BOUNDED, UNMASKED, page_size
from magent.tools.kit.sightings import SmallCopy, note_buffer_read, note_read
from magent.tools.kit.tool import Arguments, tool
from magent.workspace.revisions import compute, find_revision, short

Positive = Annotated[int, Meta(ge=1)]

_BYTES_A_LINE = 32  # a small page has fewer lines too, as their numbers take room
_MAX_FOR_PARTS = 16 * 2**20


class ReadFile(Arguments, frozen=True):
    path: str
    source: Annotated[
        Literal["disk", "live-buffer"], Meta(description="live-buffer has unsaved edits")
    ]
    parts: Annotated[
        str | None,
        Meta(description="Only these lines and definitions: 1-30,main,Class.method,-20 (last 20)"),
    ] = None
    start_line: Positive = 1
    line_count: Annotated[Positive, Meta(description="Default 2000")] = 2_000
    start_column: Positive = 1
    unmask: Annotated[bool, Meta(description="Ask to see masked credentials; edits keep them")] = (
        False
    )


@tool("read", "read", "tramp-file", subject="path", read_only=True)
async def read_file(args: ReadFile, call: Call) -> ToolResult:
    """Read numbered lines and the file's revision, or a PDF or image."""
    context = call.context
    if args.unmask:
        question = f"Show the model the credentials in {args.path}, unmasked."
        await confirm(call, printable(question), grant=Grant("read", f"{args.path} unmasked"))
    reader = _Reader(args, context)
    async with naming_lookalikes(args.path, context):
        page = await reader.load()
    if kind := image_type(page.signature):
        data = await reader.whole()
        image, width, height = await compute(len(data), lambda: checked_image(data, kind))
        header = f"[{kind} {width}x{height} revision={short(page.revision)}]"
        return ToolResult(header, images=(image,))
    if page.is_binary and not page.signature.startswith(PDF_SIGNATURE):
        problem = f"{args.path} is binary (revision={short(page.revision)}). Use bash."
        raise MagentError(problem, "binary")
    text, revision = await reader.show(page)
    if args.source == "live-buffer":
        await note_buffer_read(context, args.path, reader.seen, args.start_line)
    else:
        note_read(context, args.path, revision, reader.seen, args.start_line)
    metadata = {"revision": revision, BOUNDED: True}
    if args.unmask:
        Lineage(context.thread, args.path).note_unmasked(revision)
        metadata[UNMASKED] = True
    return ToolResult(text, metadata=metadata)


class _Reader:
    def __init__(self, args: ReadFile, context: TurnContext) -> None:
        self._args, self._workspace = args, context.workspace
        self._masker: Masker | None = None if args.unmask else context.masker
        self._room = page_size(context.thread)
        self._is_notebook = args.path.endswith(".ipynb")
        self._data: bytes | None = None
        self._facts: list[str] = []
        self.seen: bytes | None = None  # the whole file, unless it is large

    async def load(self) -> Page:
        """A plain page of a local file takes constant memory. All else needs the whole text."""
        args = self._args
        if args.source == "live-buffer":
            buffer = await self._workspace.read_buffer(args.path)
            self._data = buffer.data
            self._facts.append(f"source=live-buffer modified={str(buffer.modified).lower()}")
        elif args.parts or self._is_notebook:
            self._data = await self._workspace.read(args.path)
        if self._data is not None:
            self.seen = self._data
            return await self._page_of(self._data)
        pager = self._pager()
        await self._workspace.scan(args.path, (copy := SmallCopy(pager.feed)).feed)
        self.seen = copy.data
        return pager.page()

    async def whole(self) -> bytes:
        if self._data is None:
            self._data = await self._workspace.read(self._args.path) or b""
        return self._data

    async def show(self, page: Page) -> tuple[str, str]:
        """The text for the model, and the file's revision."""
        revision, text = page.revision, self._data
        if page.signature.startswith(PDF_SIGNATURE):
            revision = await find_revision(await self.whole())
            page = await self._page_of(text := await pdf_text(self._args.path, await self.whole()))
        elif self._is_notebook and text:
            page = await self._page_of(
                text := await compute(len(text), partial(without_outputs, text))
            )
        facts = [*self._facts, f"revision={short(revision)} total_lines={page.total_lines}"]
        if self._args.parts:
            body = await trio.to_thread.run_sync(self._parts, text or b"", abandon_on_cancel=True)
        else:
            body, facts = self._numbered(page), facts + _next_page(page)
        if self._is_notebook:
            body = re.sub(r"(?m)^\d+\t(?:\n|\Z)", "", body)
        return f"[{' '.join(facts)}]\n{body}", revision

    def _parts(self, text: bytes) -> str:
        if len(text) > _MAX_FOR_PARTS:
            raise MagentError("The file is over 16 MB. Use start_line, not parts.", "too_large")
        lines = split_lines(self._masker.mask(text) if self._masker else text)
        return show_parts(lines, self._args.parts or "", self._room)

    def _numbered(self, page: Page) -> str:
        first = self._args.start_line
        if first > max(page.total_lines, 1):
            raise MagentError(f"The file has only {page.total_lines} lines.", "invalid_arguments")
        return "\n".join(map(numbered, range(first, page.last_line + 1), page.text.split("\n")))

    def _pager(self) -> Pager:
        args = self._args
        count = min(args.line_count, self._room // _BYTES_A_LINE)
        return Pager(args.start_line, args.start_column, count, self._masker, self._room)

    async def _page_of(self, data: bytes) -> Page:
        pager = self._pager()
        await compute(len(data), partial(pager.feed, data))
        return pager.page()


def _next_page(page: Page) -> list[str]:
    if page.next_column:
        return [
            f"line_cut=true next_start_line={page.last_line} next_start_column={page.next_column}"
        ]
    return [f"next_start_line={page.last_line + 1}"] if page.last_line < page.total_lines else []
