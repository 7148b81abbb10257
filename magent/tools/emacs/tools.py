"""Inspecting the user's Emacs, and evaluating Elisp."""

from typing import Annotated, Literal

from msgspec import Meta

from magent.content.tools import ToolResult
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool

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


class Eval(Arguments, frozen=True):
    sexp: str
    timeout: Annotated[float, Meta(gt=0, le=3600)] | None = None


@tool("read", "read", "local", subject="operation", read_only=True, needs_editor=True)
async def emacs_read(args: EmacsRead, call: Call) -> ToolResult:
    """Inspect the user's Emacs. target is a buffer, open file, symbol, key or hook. For a
    symbol's definitions or references, buffer and line locate a use of it."""
    from magent.tools.emacs.inspection import Inspection

    return await Inspection(call).perform(args.operation, args.target, args.buffer, args.line)


@tool("emacs_eval", "execute", "local", subject="sexp", needs_editor=True)
async def emacs_eval(args: Eval, call: Call) -> ToolResult:
    """Evaluate one Elisp form in a fresh emacs -Q --batch."""
    from magent.tools.emacs.evaluation import evaluate_in_child

    seconds = args.timeout or call.context.settings.emacs_eval_timeout
    return await evaluate_in_child(args.sexp, seconds, call)


@tool("emacs_eval_live", "execute", "local", subject="sexp", needs_editor=True)
async def emacs_eval_live(args: Eval, call: Call) -> ToolResult:
    """Evaluate one Elisp form in the user's Emacs and buffer. Prefer emacs_read."""
    from magent.tools.emacs.evaluation import evaluate_live

    seconds = args.timeout or call.context.settings.emacs_eval_timeout
    return await evaluate_live(args.sexp, seconds, call.context)


TOOLS = (emacs_read, emacs_eval, emacs_eval_live)
