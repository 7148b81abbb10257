"""Replacements as the user sees them: whole lines, with a few around. No I/O."""

from collections.abc import Sequence

from magent.content.tools import Diff
from magent.tools.files.edits.places import Replacement, replaced
from magent.workspace.revisions import difference

_CONTEXT_LINES = 3


def diffs_between(path: str, old: bytes | None, new: bytes) -> tuple[Diff, ...]:
    if old is None:
        return (Diff(path, None, _shown(new)),)
    return diffs_of(path, old, [difference(old, new)])


def diffs_of(path: str, old: bytes, replacements: Sequence[Replacement]) -> tuple[Diff, ...]:
    """One Diff for each run of replacements whose surroundings touch."""
    hunks: list[tuple[int, int, list[Replacement]]] = []
    for start, end, text in replacements:
        first, last = _surroundings(old, start, end)
        inside: list[Replacement] = []
        if hunks and first <= hunks[-1][1]:
            first, _, inside = hunks.pop()
        inside.append((start - first, end - first, text))
        hunks.append((first, last, inside))
    return tuple(
        Diff(path, _shown(old[first:last]), _shown(replaced(old[first:last], inside)))
        for first, last, inside in hunks
    )


def _surroundings(data: bytes, start: int, end: int) -> tuple[int, int]:
    """Very long lines are cut, or one edit in a minified file would show all of it twice."""
    low, high = max(start - 1000, 0), min(end + 1000, len(data))
    for _ in range(_CONTEXT_LINES + 1):
        start = data.rfind(b"\n", low, max(start, low))
        end = data.find(b"\n", end, high) + 1 or high
    return max(start + 1, low), end


def _shown(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
