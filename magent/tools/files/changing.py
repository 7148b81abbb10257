"""write_file and edit_file: from their arguments to the disk, by way of Emacs's buffers."""

import contextlib
import re

from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.credentials import MASK, Masker
from magent.content.tools import Diff, ToolResult
from magent.tools.calls.approvals import confirm
from magent.tools.files.diagnostics import known_problems, new_problems
from magent.tools.files.diffs import diffs_between, diffs_of
from magent.tools.files.editing import Change, Edit, locate, replaced, rewritten
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool
from magent.workspace.guarded import UnsavedBuffer
from magent.workspace.revisions import compute, find_revision, revision_of

_MAX_DIFFS = 50  # in a result; an approval shows them all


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


class _Plan(Struct, frozen=True):
    old: bytes | None
    new: bytes
    revision: str
    diffs: tuple[Diff, ...]
    replacements: int = 1


async def _preview(args: WriteFile | EditFile, call: Call) -> tuple[Diff, ...]:
    return (await _plan(args.change(), call)).diffs


@tool("write", "edit", "tramp-file", subject="path", preview=_preview)
async def write_file(args: WriteFile, call: Call) -> ToolResult:
    """Write a whole file. expected_revision is its latest revision, or `absent` for a new file."""
    return await _apply(args.change(), call)


@tool("edit", "edit", "tramp-file", subject="path", preview=_preview)
async def edit_file(args: EditFile, call: Call) -> ToolResult:
    """Replace old_text, or make several edits to the same revision, all or none.
    Each must match once, unless replace_all.
    """
    return await _apply(args.change(), call)


async def _apply(change: Change, call: Call) -> ToolResult:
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
        assert saved is not None
        old, mask = plan.old, context.masker.mask
        revision, diffs = await compute(
            len(saved),
            lambda: (revision_of(saved), diffs_between(path, old and mask(old), mask(saved))),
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
    return await compute(len(old or b""), lambda: _planned(change, old, call.context.masker))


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


def _planned(change: Change, old: bytes | None, masker: Masker) -> _Plan:
    """The change is made to the text as the model saw it, and then the masks are lifted."""
    values: dict[bytes, bytes] = {}
    seen = old and masker.mask(old, values)
    if isinstance(change.to, str):
        shown, count = rewritten(seen, change.to), 1
        diffs = diffs_between(change.path, seen, shown)
    else:
        assert seen is not None
        # The user may have let the model see a value, or have typed it.
        edits = [replace(edit, old_text=masker.text(edit.old_text)) for edit in change.to]
        found = locate(seen, edits if values else change.to, change.replace_all)
        shown, count = replaced(seen, found), len(found)
        diffs = diffs_of(change.path, seen, found)
    new = _unmasked(shown, old or b"", values, masker)
    return _Plan(old, new, revision_of(new), diffs, count)


def _unmasked(shown: bytes, old: bytes, values: dict[bytes, bytes], masker: Masker) -> bytes:
    def real(mask: re.Match[bytes]) -> bytes:
        if mask[0] not in values and mask[0] not in old:
            raise MagentError(
                f"Nothing changed: {mask[0].decode()} is only a mask, and stands for nothing in "
                "this file. Read the file again, or ask the user to put the value there.",
                "masked",
            )
        return values.get(mask[0], mask[0])

    new = MASK.sub(real, shown)
    if values:
        next_shown = masker.mask(new)
        if any(next_shown.count(value) > shown.count(value) for value in values.values()):
            raise MagentError(
                "Nothing changed: this would put a masked value where it can no longer be "
                "recognised as a credential. Ask the user to make this change.",
                "masked",
            )
    return new
