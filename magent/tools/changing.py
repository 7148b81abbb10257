"""Takes a write or an edit from its arguments to the disk, by way of Emacs's buffers."""

import contextlib

from msgspec import Struct

from magent.config.errors import MagentError
from magent.content.tools import Diff, ToolResult
from magent.tools.approvals import confirm
from magent.tools.context import Call
from magent.tools.diagnostics import known_problems, new_problems
from magent.tools.diffs import diffs_between, diffs_of
from magent.tools.editing import Change, locate, replaced, rewritten
from magent.workspace.guarded import UnsavedBuffer
from magent.workspace.revisions import compute, find_revision, revision_of

_MAX_DIFFS = 50  # in a result; an approval shows them all


class _Plan(Struct, frozen=True):
    old: bytes | None
    new: bytes
    revision: str
    diffs: tuple[Diff, ...]
    replacements: int = 1


async def preview(change: Change, call: Call) -> tuple[Diff, ...]:
    return (await _plan(change, call)).diffs


async def apply(change: Change, call: Call) -> ToolResult:
    try:
        return await _write(change, call)
    except UnsavedBuffer as conflict:
        question = f"{change.path} has unsaved changes. Save them, so that Magent can go on?"
        try:
            await confirm(call, question, "Save and continue")
        except MagentError:
            raise conflict from None
    await call.context.workspace.save_buffer(change.path)
    return await _write(change, call)


async def _write(change: Change, call: Call) -> ToolResult:
    context, path = call.context, change.path
    plan = await _plan(change, call)
    problems = await known_problems(context, path)
    saved = await context.changes.write(
        path, plan.old, plan.new, lambda: context.workspace.write(path, plan.new, plan.old)
    )
    revision, diffs, notes = plan.revision, plan.diffs, ""
    if plan.replacements > 1:
        notes += f" replacements={plan.replacements}"
    if saved != plan.new:
        revision, diffs = await compute(
            len(saved), lambda: (revision_of(saved), diffs_between(path, plan.old, saved))
        )
        notes += "\nA save hook in Emacs then changed the text. Read it before you edit it again."
    notes += await new_problems(context, path, problems)
    return ToolResult(
        f"Saved {path}. revision={revision}{notes}",
        diffs=diffs[:_MAX_DIFFS],
        metadata={"revision": revision},
    )


async def _plan(change: Change, call: Call) -> _Plan:
    old = await _expected(change, call)
    return await compute(len(old or b""), lambda: _planned(change, old))


async def _expected(change: Change, call: Call) -> bytes | None:
    """The text that the model saw: the file's, or that of a buffer which is yet to be saved."""
    workspace, path = call.context.workspace, change.path
    old = await workspace.read(path)
    is_possible = old is not None or isinstance(change.to, str)
    if is_possible and await find_revision(old) == change.expected_revision:
        return old
    with contextlib.suppress(MagentError):
        buffer = await workspace.read_buffer(path)
        if buffer.modified and await find_revision(buffer.data) == change.expected_revision:
            return buffer.data
    if old is None:
        problem = "does not exist. Create it with write_file and the revision `absent`"
    else:
        problem = "is not at that revision. Read it again, then redo the change"
    raise MagentError(f"{path} {problem}.", "stale_revision")


def _planned(change: Change, old: bytes | None) -> _Plan:
    if isinstance(change.to, str):
        new = rewritten(old, change.to)
        return _Plan(old, new, revision_of(new), diffs_between(change.path, old, new))
    assert old is not None
    found = locate(old, change.to, change.replace_all)
    new = replaced(old, found)
    return _Plan(old, new, revision_of(new), diffs_of(change.path, old, found), len(found))
