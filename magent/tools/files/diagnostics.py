"""What Emacs's checkers make of a change to a file."""

from collections import Counter

from magent.content.text import one_line
from magent.editor.diagnostics import Diagnostic, GetDiagnostics, Report
from magent.editor.protocol import EditorError
from magent.tools.kit.context import TurnContext

_WAIT_SECONDS = 3
_ANSWER_SECONDS = 2
_MAX_SHOWN = 10


async def known_problems(context: TurnContext, path: str) -> Report:
    """What the buffer of `path` shows now. Call this before changing the file."""
    return await _ask(context, path, 0)


async def new_problems(context: TurnContext, path: str, before: Report) -> str:
    """Lines to add to the result of a change. Empty if nothing checks the file. Never raises."""
    if before.state == "unchecked":
        return ""
    after = await _ask(context, path, _WAIT_SECONDS)
    new = _added(before, after)
    lines = [f"line {d.line}: {d.severity}: {one_line(d.message, 300)}" for d in new[:_MAX_SHOWN]]
    if len(new) > _MAX_SHOWN:
        lines.append(f"and {len(new) - _MAX_SHOWN} more")
    if new:
        lines.insert(0, "Emacs now reports:")
    elif after.state == "pending":  # under Eglot, a clean file gets no fresh report at all
        lines.append("Emacs has reported no new problems so far.")
    elif after.state == "checked":
        errors = sum(each.severity == "error" for each in after.diagnostics)
        earlier = f" Errors from before this change: {errors}." if errors else ""
        lines.append(f"Emacs reports no new problems.{earlier}")
    return "".join(f"\n{line}" for line in lines)


async def _ask(context: TurnContext, path: str, seconds: float) -> Report:
    if not context.editor:
        return Report()
    request = GetDiagnostics(context.thread.header.scope.remote + path, seconds)
    try:
        return await context.editor.ask(request, seconds + _ANSWER_SECONDS)
    except EditorError:
        return Report()


def _added(before: Report, after: Report) -> list[Diagnostic]:
    """Errors first. Lines move with an edit, so a problem is known by its message."""
    old = Counter((each.severity, each.message) for each in before.diagnostics)
    new = []
    for each in after.diagnostics:
        old[each.severity, each.message] -= 1
        if old[each.severity, each.message] < 0 and each.severity != "note":
            new.append(each)
    return sorted(new, key=lambda each: (each.severity != "error", each.line))
