"""The operations of `emacs_read`. Text leaves a buffer only as the `read` rules allow."""

from typing import Annotated, Literal

from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.redaction import mask_secrets, secret_values
from magent.content.text import one_line, plain_output, printable, shorten
from magent.content.tools import ToolResult
from magent.editor import inspection
from magent.editor.diagnostics import GetDiagnostics
from magent.editor.protocol import ClientGone
from magent.permissions.grants import Grant
from magent.tools.calls.approvals import confirm
from magent.tools.calls.consent import authorize
from magent.tools.emacs.disclosure import Disclosure
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool

_NEED_A_TARGET = ("symbol_info", "key_binding", "hook_members", "definitions", "references")
_PAGE = 8_000
_CHECK_SECONDS = 5
_XREF_SECONDS = 20


Operation = Literal[
    "list_buffers",
    "buffer_info",
    "current_context",
    "project_info",
    "symbol_info",
    "key_binding",
    "hook_members",
    "diagnostics",
    "definitions",
    "references",
    "outline",
    "buffer_text",
]


class EmacsRead(Arguments, frozen=True):
    operation: Operation
    target: str | None = None
    buffer: str | None = None
    line: Annotated[int, Meta(ge=1, le=2**31)] | None = None


@tool("read", "read", "local", subject="operation", read_only=True, needs_editor=True)
async def emacs_read(args: EmacsRead, call: Call) -> ToolResult:
    """Inspect the user's Emacs. target is a buffer, open file, symbol, key or hook. For a
    symbol's definitions or references, buffer and line locate a use of it."""
    return await _Inspection(call).perform(args.operation, args.target, args.buffer, args.line)


class _Inspection:
    def __init__(self, call: Call) -> None:
        context = call.context
        if not context.editor:
            raise ClientGone
        self._call, self._editor = call, context.editor
        self._scope = context.thread.header.scope
        self._rules = Disclosure(context.authority, self._scope)
        self._origin = context.origin.buffer_name
        self._limit = context.settings.emacs_read_max_characters

    async def perform(
        self, operation: str, target: str | None, buffer: str | None, line: int | None
    ) -> ToolResult:
        if operation in _NEED_A_TARGET and not target:
            raise MagentError(f"{operation} needs a target.", "invalid_arguments")
        match operation:
            case "definitions" | "references":
                text = await self._places(operation, target or "", buffer, line)
            case "diagnostics":
                text = await self._diagnostics(target or buffer)
            case "outline":
                name = (await self._readable(target or buffer)).name
                text = (
                    await self._editor.ask(inspection.GetOutline(name)) or f"{name} has no outline."
                )
            case "buffer_text":
                text = await self._text(target or buffer, line)
            case _:
                root = self._scope.directory
                fact = inspection.GetFact(operation, target or buffer, self._origin, root)
                text = await self._editor.ask(fact)
        return ToolResult(shorten(self._call.context.masker.text(text), self._limit))

    async def _text(self, target: str | None, line: int | None) -> str:
        buffer = await self._readable(target)
        if buffer.kind == "file":
            raise MagentError(
                f"{buffer.name} visits {self._shown(buffer.file or '')}. "
                "Use read_file with source=live-buffer.",
                "invalid_arguments",
            )
        forbidden = await self._rules.forbidden_in(self._editor)
        # Logs end with what matters. Anything else is read from the top.
        line = line or (None if buffer.kind == "output" else 1)
        limit = min(_PAGE, self._limit * 2 // 3)
        page = await self._editor.ask(inspection.GetText(buffer.name, line, limit, forbidden))
        text = self._rules.mask_quotes(plain_output(page.text))
        text = mask_secrets(text, secret_values(self._call.context.origin.environment or {}))
        text = shorten(text, limit + limit // 8)
        return f"[lines={page.first_line}-{page.last_line} total_lines={page.total_lines}]\n{text}"

    async def _diagnostics(self, target: str | None) -> str:
        buffer = await self._readable(target)
        if buffer.kind != "file" or not buffer.file:
            raise MagentError(f"{buffer.name} visits no file.", "invalid_arguments")
        report = await self._editor.ask(
            GetDiagnostics(buffer.file, _CHECK_SECONDS), _CHECK_SECONDS + 5
        )
        rows = [
            f"line {each.line}:{each.column}: {each.severity}: {one_line(each.message, 300)}"
            for each in report.diagnostics
        ]
        if report.state == "unchecked":
            rows.append("No Flymake or Flycheck checker works here, so nothing is known.")
        elif report.state == "pending":
            rows.append("No fresh report came in time, so there may be other problems.")
        return "\n".join(rows) or "The checkers report no problems."

    async def _places(self, operation: str, name: str, where: str | None, line: int | None) -> str:
        buffer = await self._identify(where)
        if buffer.kind in ("file", "secret"):
            await self._check(buffer)
        request = inspection.FindPlaces(operation, name, buffer.name, line, self._scope.root)
        rows = []
        for place in await self._editor.ask(request, _XREF_SECONDS):
            row = f"{self._shown(place.file)}:{place.line or '?'}"
            if self._rules.may_show(place.file):
                rows.append(f"{row}: {place.summary.strip()}")
            elif not self._rules.is_forbidden(place.file):
                rows.append(row)  # its text needs approval, which read_file can ask for
        return "\n".join(rows) or f"Found no {operation} of {name} from {buffer.name}."

    async def _identify(self, target: str | None) -> inspection.Buffer:
        return await self._editor.ask(
            inspection.Identify(target or self._origin, self._scope.directory)
        )

    async def _readable(self, target: str | None) -> inspection.Buffer:
        buffer = await self._identify(target)
        await self._check(buffer)
        return buffer

    async def _check(self, buffer: inspection.Buffer) -> None:
        """Raise unless the model may see the text of `buffer`."""
        if buffer.kind == "quotes":
            raise MagentError(
                f"{buffer.name} quotes other files. Use grep, or git through bash.", "denied"
            )
        if buffer.kind == "secret":
            raise MagentError(f"{buffer.name} is private, and its text is never shown.", "denied")
        question = printable(f"Show the model what the buffer {buffer.name} holds.")
        if buffer.file:
            await authorize(self._call, [self._rules.access(buffer.file)], question)
        elif buffer.kind == "unknown":
            await confirm(self._call, question, grant=Grant("read", f"buffer {buffer.name}"))

    def _shown(self, file: str) -> str:
        return file.removeprefix(f"{self._scope.directory}/").removeprefix(self._scope.remote)
