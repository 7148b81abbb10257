"""What a change would make of a file, with its credentials kept. No I/O."""

import functools
import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.credentials import MASK, Masker
from magent.content.tools import Diff
from magent.tools.files.edits.diffs import diffs_between, diffs_of
from magent.tools.files.edits.lineage import Shift, Step, moved, shifts_of
from magent.tools.files.edits.places import Change, Edit, Replacement, locate, replaced, rewritten
from magent.tools.files.parts import numbered
from magent.workspace.revisions import difference, revision_of

_MAX_PLACES = 20
_NEIGHBOUR_WIDTH = 60


class Basis(Struct, frozen=True):
    """The text that a change applies to, and how it came from what the model saw."""

    data: bytes | None
    revision: str
    steps: Sequence[Step] = ()
    was_unmasked: bool = False
    was_edited: bool = False  # by this session, so the model has seen two numberings of its lines


class Plan(Struct, frozen=True):
    path: str
    old: bytes | None
    new: bytes
    step: Step
    diffs: tuple[Diff, ...]
    summary: str  # for the model, after the new revision


def plan(change: Change, basis: Basis, masker: Masker) -> Plan:
    """The change is made to the text as the model saw it, and then the masks are lifted."""
    values: dict[bytes, bytes] = {}
    seen = basis.data and masker.mask(basis.data, values)
    if isinstance(change.to, str):
        shown, summary = rewritten(seen, change.to), ""
        shifts = shifts_of(seen or b"", [difference(seen or b"", shown)])
        diffs = diffs_between(change.path, seen, shown)
    else:
        seen, found = _located(change, basis, seen or b"", values, masker)
        shown, shifts = replaced(seen, found), shifts_of(seen, found)
        diffs = diffs_of(change.path, seen, found)
        if change.replace_all:
            summary = f" replacements={len(found)}"
        elif len(found) <= _MAX_PLACES:
            is_by_number = any(edit.is_by_number for edit in change.to)
            summary = _places(shown, shifts, with_neighbours=is_by_number and basis.was_edited)
        else:
            summary = ""
    new = _unmasked(shown, basis, values, masker)
    step = Step(basis.revision, revision_of(new), shifts)
    return Plan(change.path, basis.data, new, step, diffs, summary)


def _located(
    change: Change, basis: Basis, seen: bytes, values: dict[bytes, bytes], masker: Masker
) -> tuple[bytes, list[Replacement]]:
    """The text in which the edits were found, and their places in it."""
    assert not isinstance(change.to, str)
    find = functools.partial(
        locate, replace_all=change.replace_all, moved=functools.partial(moved, basis.steps)
    )
    if not values:
        return seen, find(seen, change.to)

    def masked(edit: Edit) -> Edit:
        """The user may have typed a value."""
        return replace(edit, **{name: masker.text(text) for name, text in edit.anchors.items()})

    try:
        return seen, find(seen, list(map(masked, change.to)))
    except MagentError as error:
        if error.code != "no_match" or not basis.was_unmasked or not basis.data:
            raise
    return basis.data, find(basis.data, change.to)


def _places(new: bytes, shifts: Sequence[Shift], with_neighbours: bool) -> str:
    """Where the new text is. Its neighbours show at once if a line number was wrong."""
    spans, growth = [], 0
    for shift in shifts:
        spans.append((shift.first + growth, shift.last + (growth := growth + shift.growth)))
    names = [f"{first}-{last}" if last > first else str(first) for first, last in spans]
    if not with_neighbours:
        return f" lines={','.join(names)}"
    lines = new.split(b"\n", spans[-1][1] + 3)

    def nearest(numbers: range) -> list[str]:
        """The first of these lines that is not blank."""
        texts = ((n, lines[n - 1][:_NEIGHBOUR_WIDTH]) for n in numbers if 0 < n <= len(lines))
        return [numbered(n, t.decode(errors="ignore").rstrip()) for n, t in texts if t.strip()][:1]

    rows = []
    for name, (first, last) in zip(names, spans, strict=True):
        rows += nearest(range(first - 1, first - 4, -1))
        rows.append(f"[{name} new]" if last >= first else "[deleted]")
        rows += nearest(range(last + 1, last + 4))
    return "".join(f"\n{row}" for row in rows)


def _unmasked(shown: bytes, basis: Basis, values: dict[bytes, bytes], masker: Masker) -> bytes:
    old = basis.data or b""

    def real(mask: re.Match[bytes]) -> bytes:
        if mask[0] not in values and mask[0] not in old:
            raise MagentError(
                f"Nothing changed: {mask[0].decode()} is only a mask, and stands for nothing in "
                "this file. Read the file again, or ask the user to put the value there.",
                "masked",
            )
        return values.get(mask[0], mask[0])

    new = MASK.sub(real, shown)
    if values and not basis.was_unmasked:
        next_shown = masker.mask(new)
        if any(next_shown.count(value) > shown.count(value) for value in values.values()):
            raise MagentError(
                "Nothing changed: this would put a masked value where it can no longer be "
                "recognised as a credential. Ask the user to make this change.",
                "masked",
            )
    return new
