"""write_file and edit_file: from their arguments to the disk, by way of Emacs's buffers."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Self

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.tools import Diff, ToolResult
from magent.tools.calls.accesses import path_access
from magent.tools.calls.approvals import confirm
from magent.tools.calls.consent import authorize
from magent.tools.files.diagnostics import known_problems, new_problems
from magent.tools.files.edits.diffs import diffs_between
from magent.tools.files.edits.lineage import Lineage
from magent.tools.files.edits.places import Change, Edit
from magent.tools.files.edits.planning import Basis, Plan, plan
from magent.tools.files.lookalikes import lookalike_name
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.sightings import note_written
from magent.tools.kit.tool import AS_ABOVE, UNLISTED, Arguments, tool
from magent.workspace.guarded import UnsavedBuffer
from magent.workspace.revisions import compute, find_revision, is_revision, short
from magent.workspace.undo.recorder import Write

_MAX_DIFFS = 50  # in a result; an approval shows them all
_TAKE_BACK_SECONDS = 10


class WriteFile(Arguments, frozen=True):
    path: str
    content: str
    expected_revision: str

    def changes(self) -> list[Change]:
        return [Change(self.path, self.expected_revision, self.content)]


class OtherFile(Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    expected_revision: str
    edits: Annotated[tuple[Edit, ...], AS_ABOVE]


class EditFile(Arguments, frozen=True):
    path: str
    expected_revision: str
    edits: tuple[Edit, ...] = ()
    replace_all: bool = False
    more_files: tuple[OtherFile, ...] = ()
    # A single edit needs no list.
    new_text: Annotated[str | None, UNLISTED] = None
    old_text: Annotated[str | None, UNLISTED] = None
    through: Annotated[str | None, UNLISTED] = None
    lines: Annotated[str | int | None, UNLISTED] = None
    after_line: Annotated[int | None, UNLISTED] = None
    after: Annotated[str | None, UNLISTED] = None
    before: Annotated[str | None, UNLISTED] = None

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, *(file.path for file in self.more_files))

    def with_paths(self, real: Mapping[str, str]) -> Self:
        more = tuple(replace(file, path=real[file.path]) for file in self.more_files)
        return replace(self, path=real[self.path], more_files=more)

    def changes(self) -> list[Change]:
        edits, single = self.edits, {name: getattr(self, name) for name in Edit.__struct_fields__}
        if any(single.values()) or not edits:
            if self.new_text is None:
                raise MagentError("Give edits, each with its new_text.", "invalid_arguments")
            edits = (Edit(**single), *edits)
        files = (OtherFile(self.path, self.expected_revision, edits), *self.more_files)
        if len(set(self.paths)) < len(files) or not all(file.edits for file in files):
            raise MagentError("Name each file once, with all of its edits.", "invalid_arguments")
        return [Change(f.path, f.expected_revision, f.edits, self.replace_all) for f in files]


async def _preview(args: WriteFile | EditFile, call: Call) -> tuple[Diff, ...]:
    """Of the file that `path` names. The rules have yet to be asked about any others."""
    return (await _plans(args.changes()[:1], call))[0].diffs


@tool("write", "edit", "tramp-file", subject="path", preview=_preview)
async def write_file(args: WriteFile, call: Call) -> ToolResult:
    """Write a whole file. expected_revision is its latest revision, or `absent` for a new file."""
    return await _apply(args.changes(), call)


@tool("edit", "edit", "tramp-file", subject="path", preview=_preview)
async def edit_file(args: EditFile, call: Call) -> ToolResult:
    """Make edits, all or none. Each has new_text and one place: `lines` to replace ("7" or "7-9");
    `after_line` to insert (0 top, -1 end); old_text to replace (up to the end of `through`, if
    given); or text to insert lines `after` or `before`. Text must match once, unless replace_all.
    Line numbers are those of expected_revision: no edit shifts them, and a revision stays good
    after your own edits.
    """
    first, *others = args.changes()
    await _authorize(others, call)
    return await _apply([first, *others], call)


async def _authorize(changes: Sequence[Change], call: Call) -> None:
    accesses = [await path_access("edit", change.path, call.context) for change in changes]
    decisions = {call.context.authority.verdict(access).decision for access in accesses}
    plans = await _plans(changes, call) if decisions - {"allow"} == {"ask"} else []
    action = " ".join(["edit_file", *(change.path for change in changes)])
    await authorize(call, accesses, action, tuple(diff for each in plans for diff in each.diffs))


async def _apply(changes: Sequence[Change], call: Call) -> ToolResult:
    asked = set()
    while True:
        try:
            return await _write_all(await _plans(changes, call), call.context)
        except UnsavedBuffer as conflict:
            if conflict.path in asked:
                raise
            asked.add(conflict.path)
            question = f"{conflict.path} has unsaved changes. Save them, so that Magent can go on?"
            try:
                await confirm(call, question, "Save and continue")
            except MagentError:
                raise conflict from None
            await call.context.workspace.save_buffer(conflict.path)


async def _plans(changes: Sequence[Change], call: Call) -> list[Plan]:
    plans = []
    for change in changes:
        basis = await _basis(change, call.context)
        try:
            work = partial(plan, change, basis, call.context.masker)
            plans.append(await compute(len(basis.data or b""), work))
        except MagentError as error:
            if len(changes) == 1:
                raise
            raise MagentError(f"In {change.path}: {error}", error.code) from None
    return plans


async def _basis(change: Change, context: TurnContext) -> Basis:
    """The text that the model saw: the file's, or that of a buffer which is yet to be saved."""
    path, expected, is_whole = change.path, change.expected_revision, isinstance(change.to, str)
    old, lineage = await context.workspace.read(path), Lineage(context.thread, path)
    steps = lineage.since(expected, revision := await find_revision(old))
    # Writing a whole file from an older revision would lose the edits made since.
    if steps is not None and (not steps if is_whole else old is not None):
        return Basis(old, revision, steps, lineage.was_unmasked(revision), lineage.has_edits)
    with contextlib.suppress(MagentError):
        buffer = await context.workspace.read_buffer(path)
        if buffer.modified and is_revision(expected, revision := await find_revision(buffer.data)):
            return Basis(buffer.data, revision, (), lineage.was_unmasked(revision))
    if old is None:
        hint = await lookalike_name(path, context)
        problem = "does not exist." + (hint or " Create it with write_file and revision `absent`.")
    else:
        problem = "is not at that revision. Read it again, then redo the change."
    raise MagentError(f"{path} {problem}", "stale_revision")


async def _write_all(plans: Sequence[Plan], context: TurnContext) -> ToolResult:
    for later in plans[1:]:  # so that there is seldom anything to take back
        await context.workspace.check_buffers(later.path)
    problems = [await known_problems(context, each.path) for each in plans]
    saved: list[bytes] = []
    try:
        for each in plans:
            write = partial(context.workspace.write, each.path, each.new, each.old)
            [data] = await context.changes.write(Write(each.path, each.old, each.new, write))
            saved.append(data or b"")
    except BaseException:
        with trio.move_on_after(_TAKE_BACK_SECONDS) as scope:
            scope.shield = True
            for each, data in zip(plans, saved, strict=False):
                await _take_back(each, data, context)
        raise
    texts, diffs, revisions = [], list[Diff](), {}
    for each, data, known in zip(plans, saved, problems, strict=True):
        done = await _as_saved(each, data, context)
        name, revision = each.path.removeprefix(f"{context.workspace.root}/"), done.step.after
        notes = done.summary + await new_problems(context, each.path, known)
        texts.append(f"Saved {name}. revision={short(revision)}{notes}")
        diffs += done.diffs
        revisions[each.path] = revision
        note_written(context, each.path, revision, each.old, data)
    metadata = {"revision": revisions[plans[0].path], "revisions": revisions}
    return ToolResult("\n".join(texts), diffs=tuple(diffs[:_MAX_DIFFS]), metadata=metadata)


async def _take_back(made: Plan, saved: bytes, context: TurnContext) -> None:
    async def put_back() -> bytes | None:
        await context.workspace.put_back(made.path, made.old, saved)
        return made.old

    try:
        await context.changes.write(Write(made.path, saved, made.old, put_back))
    except (MagentError, OSError) as error:
        problem = f"Only some files were changed, and {made.path} could not be put back: {error}"
        raise MagentError(f"{problem} Read them all again.", "partly_done") from None


async def _as_saved(made: Plan, saved: bytes, context: TurnContext) -> Plan:
    if saved == made.new:
        Lineage(context.thread, made.path).add(made.step)
        return made
    old, mask = made.old, context.masker.mask
    diffs = await compute(
        len(saved), lambda: diffs_between(made.path, old and mask(old), mask(saved))
    )
    summary = "\nA save hook in Emacs then changed the text. Read it before you edit it again."
    step = replace(made.step, after=await find_revision(saved))
    return replace(made, step=step, diffs=diffs, summary=summary)
