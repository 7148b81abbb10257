"""Evaluating Elisp: in a disposable Emacs, or in the user's own."""

import base64
import tempfile
import time
from typing import Annotated

import trio
from msgspec import Meta

from magent.config.paths import bundled
from magent.content.tools import ToolResult
from magent.editor.inspection import Evaluate
from magent.editor.protocol import ClientGone, EditorError
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool
from magent.workspace.processes.local import run_process

_MAX_VALUE_BYTES = 2**20
_ANSWER_SECONDS = 2


class Eval(Arguments, frozen=True):
    sexp: str
    timeout: Annotated[float, Meta(gt=0, le=3600)] | None = None


@tool("emacs_eval", "execute", "local", subject="sexp", needs_editor=True)
async def emacs_eval(args: Eval, call: Call) -> ToolResult:
    """Evaluate one Elisp form in a fresh emacs -Q --batch."""
    # The child always runs on this host. A remote root reaches it only as data.
    form, seconds = args.sexp, args.timeout or call.context.settings.emacs_eval_timeout
    context, scope = call.context, call.context.thread.header.scope
    argv = [context.origin.emacs_program or "emacs", "-Q", "--batch"]
    argv += ["-l", str(bundled("elisp") / "magent-form.el"), "-f", "magent-form-batch"]
    directory = tempfile.gettempdir() if scope.remote else scope.directory
    lines = b"".join(base64.b64encode(text.encode()) + b"\n" for text in (form, scope.directory))
    value = bytearray()

    def keep(piece: bytes) -> None:
        value.extend(piece[: _MAX_VALUE_BYTES - len(value)])

    with trio.move_on_after(seconds):
        ended = await run_process(
            argv, directory, context.environment, keep, call.output.write, stdin=lines
        )
        output = call.output.text().strip()
        if value and not ended.status:
            printed = value.decode(errors="replace")
            return ToolResult(f"{printed}\n[output]\n{output}" if output else printed)
        ending = f"[Emacs exited with status {ended.status} and no value.]"
        return ToolResult(f"{output}\n{ending}".strip(), "eval_error")
    return ToolResult(f"{call.output.text()}\n[Stopped after {seconds:g} s.]".strip(), "timeout")


@tool("emacs_eval_live", "execute", "local", subject="sexp", needs_editor=True)
async def emacs_eval_live(args: Eval, call: Call) -> ToolResult:
    """Evaluate one Elisp form in the user's Emacs and buffer. Prefer emacs_read."""
    context, form = call.context, args.sexp
    seconds = args.timeout or context.settings.emacs_eval_timeout
    if not context.editor:
        raise ClientGone
    buffer = context.origin.buffer_name
    request = Evaluate(form, buffer, context.thread.header.scope.directory, time.time() + seconds)
    try:
        return ToolResult(await context.editor.ask(request, seconds + _ANSWER_SECONDS))
    except EditorError as error:
        if error.code in ("editor_busy", "editor_gone", "quit"):
            return ToolResult(
                f"{str(error).rstrip('.')}. The form may have had effects.", error.code
            )
        return ToolResult(str(error), "eval_error" if error.code == "editor" else error.code)
