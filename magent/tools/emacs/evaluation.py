"""Evaluating Elisp: in a disposable Emacs, or in the user's own."""

import base64
import tempfile
import time

import trio

from magent.config.paths import bundled
from magent.content.tools import ToolResult
from magent.editor.inspection import Evaluate
from magent.editor.protocol import ClientGone, EditorError
from magent.tools.kit.context import Call, TurnContext
from magent.workspace.processes.local import run_process

_MAX_VALUE_BYTES = 2**20
_ANSWER_SECONDS = 2


async def evaluate_in_child(form: str, seconds: float, call: Call) -> ToolResult:
    """The child always runs on this host. A remote root reaches it only as data."""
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


async def evaluate_live(form: str, seconds: float, context: TurnContext) -> ToolResult:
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
