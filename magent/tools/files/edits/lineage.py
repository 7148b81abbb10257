"""What a session has itself done to a file, so that it can go on editing from an older revision."""

from collections.abc import Sequence

from msgspec import Struct

from magent.config.errors import MagentError
from magent.ledger.thread import Thread
from magent.tools.files.edits.places import Replacement
from magent.workspace.revisions import is_revision

_MAX_STEPS = 30
_MAX_SHIFTS = 50  # of one step; more are kept as one


class Shift(Struct, frozen=True, array_like=True):
    """The lines from `first` to `last` were changed. For an insertion, `last` is `first` - 1."""

    first: int
    last: int
    growth: int


class Step(Struct, frozen=True, array_like=True):
    before: str
    after: str
    shifts: list[Shift]


class Lineage:
    """The latest unbroken run of the session's changes to one file."""

    def __init__(self, thread: Thread, path: str) -> None:
        self._thread, self._key, self._unmasked_key = thread, f"edits:{path}", f"unmasked:{path}"

    @property
    def has_edits(self) -> bool:
        return bool(self._thread.note(self._key, list[Step]))

    def since(self, expected: str, current: str) -> list[Step] | None:
        """The steps from one revision to the other, or None if anything else came between."""
        if is_revision(expected, current):
            return []
        steps = self._leading_to(current)
        starts = [n for n, step in enumerate(steps) if is_revision(expected, step.before)]
        return steps[starts[-1] :] if starts else None

    def add(self, step: Step) -> None:
        steps = [*self._leading_to(step.before), step]
        self._thread.set_note(self._key, steps[-_MAX_STEPS:], save=False)

    def note_unmasked(self, revision: str) -> None:
        self._thread.set_note(self._unmasked_key, revision, save=False)

    def was_unmasked(self, current: str) -> bool:
        """Whether the user let the model see the credentials that the file now holds."""
        seen = self._thread.note(self._unmasked_key, str)
        return seen is not None and self.since(seen, current) is not None

    def _leading_to(self, revision: str) -> list[Step]:
        steps = self._thread.note(self._key, list[Step]) or []
        return steps if steps and steps[-1].after == revision else []


def shifts_of(data: bytes, replacements: Sequence[Replacement]) -> list[Shift]:
    shifts, line, position = [], 1, 0
    for start, end, text in replacements:
        line, position = line + data.count(b"\n", position, start), start
        removed = data.count(b"\n", start, end)
        is_next_line_intact = all(
            before in (b"", b"\n")
            for before in (data[end - 1 : end], text[-1:] or data[start - 1 : start])
        )
        shifts.append(
            Shift(line, line + removed - is_next_line_intact, text.count(b"\n") - removed)
        )
    if len(shifts) > _MAX_SHIFTS:
        return [Shift(shifts[0].first, shifts[-1].last, sum(shift.growth for shift in shifts))]
    return shifts


def moved(steps: Sequence[Step], first: int, last: int) -> tuple[int, int]:
    """Where lines are after `steps`. The gap before a line is that line to the one before it."""
    for step in steps:
        if any(shift.first <= last and shift.last >= first for shift in step.shifts):
            raise MagentError(
                "Nothing changed: you have edited those lines since that revision. Use old_text, "
                "or the line numbers of the latest revision.",
                "stale_revision",
            )
        growth = sum(shift.growth for shift in step.shifts if shift.last < first)
        first, last = first + growth, last + growth
    return first, last
