"""What is left of a turn once the user has rejected part of it. Blocking."""

import contextlib
from collections.abc import Sequence

from msgspec.structs import replace

from magent.workspace.undo.contents import Contents, Expired
from magent.workspace.undo.record import FileChange
from magent.workspace.undo.review import hunks
from magent.workspace.undo.review.backlog import Judgement


def remainder(
    path: str, change: FileChange, verdicts: Sequence[Judgement], contents: Contents
) -> FileChange:
    """`change` without the hunks that were rejected from it, if they can be told apart."""
    left = change.after
    for verdict in verdicts:
        if (rejection := verdict.writes.get(path)) and rejection.after == left:
            left = rejection.before
    if left != change.after:
        with contextlib.suppress(Expired):
            before, after, now = map(contents.get, (change.before, change.after, left))
            start, _ = hunks.carry(before, after, now)  # an earlier turn's hunk stays rejected
            if _edits(start, now) <= _edits(before, after):
                return replace(change, before=contents.put(start), after=left)
    return change


def _edits(before: bytes | None, after: bytes | None) -> set[tuple[bytes, bytes]]:
    """The text that each edit removes and adds, wherever it is."""
    old, new = hunks.lines_of(before), hunks.lines_of(after)
    return {
        (b"".join(old[edit.start : edit.end]), b"".join(new[edit.new_start : edit.new_end]))
        for edit in hunks.edits_between(old, new)
    }
