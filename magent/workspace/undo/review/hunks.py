"""Comparing texts line by line, and telling the agent's changes from later ones. No I/O."""

import difflib
import io
from collections.abc import Iterable, Sequence
from typing import NamedTuple

CONTEXT = 3
MAX_COMPARED = 2 * 2**20
_THOROUGH = 1_000**2

Lines = list[bytes]


class LineEdit(NamedTuple):
    """The lines `start:end` of one text became the lines `new_start:new_end` of another."""

    start: int
    end: int
    new_start: int
    new_end: int


def is_text(*versions: bytes | None) -> bool:
    return not any(data and (len(data) > MAX_COMPARED or b"\0" in data) for data in versions)


def lines_of(data: bytes | None) -> Lines:
    return io.BytesIO(data or b"").readlines()


def edits_between(old: Lines, new: Lines) -> list[LineEdit]:
    # difflib is slow on long texts, and most of a long text is as it was.
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    # Passing over common lines is much quicker, but makes one change of a whole repetitive text.
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > _THOROUGH)
    return [
        LineEdit(*(head + place for place in places))
        for kind, *places in matcher.get_opcodes()
        if kind != "equal"
    ]


def grouped(edits: Iterable[LineEdit], context: int = CONTEXT) -> list[list[LineEdit]]:
    """A hunk is a run of edits whose surroundings touch."""
    hunks: list[list[LineEdit]] = []
    for edit in edits:
        if hunks and edit.start - hunks[-1][-1].end <= 2 * context:
            hunks[-1].append(edit)
        else:
            hunks.append([edit])
    return hunks


def extent(hunk: Sequence[LineEdit]) -> LineEdit:
    return LineEdit(hunk[0].start, hunk[-1].end, hunk[0].new_start, hunk[-1].new_end)


def hunk_text(
    hunk: Sequence[LineEdit], old: Lines, new: Lines, context: int = CONTEXT, exact: bool = False
) -> str:
    """As a unified diff has it, from its `@@` line on. Unless `exact`, CRLF throughout is LF."""
    whole = extent(hunk)
    above, below = min(context, whole.start), min(context, len(old) - whole.end)
    rows: list[bytes] = []
    position = whole.start - above
    for edit in hunk:
        rows += (b" " + line for line in old[position : edit.start])
        rows += (b"-" + line for line in old[edit.start : edit.end])
        rows += (b"+" + line for line in new[edit.new_start : edit.new_end])
        position = edit.end
    rows += (b" " + line for line in old[position : whole.end + below])
    if not exact and all(row.endswith(b"\r\n") or not row.endswith(b"\n") for row in rows):
        rows = [row.replace(b"\r\n", b"\n") for row in rows]
    body = b"".join(
        r if r.endswith(b"\n") else r + b"\n\\ No newline at end of file\n" for r in rows
    )
    was = _range(whole.start - above, whole.end + below)
    becomes = _range(whole.new_start - above, whole.new_end + below)
    return f"@@ -{was} +{becomes} @@\n{body.decode(errors='replace')}"


def diff_text(old: bytes | None, new: bytes | None, context: int = CONTEXT) -> str:
    before, after = lines_of(old), lines_of(new)
    hunks = grouped(edits_between(before, after), context)
    return "".join(hunk_text(hunk, before, after, context) for hunk in hunks)


def carry(
    base: bytes | None, tip: bytes | None, now: bytes | None
) -> tuple[bytes | None, list[LineEdit]]:
    """The agent turned `base` into `tip`, and someone else then turned that into `now`.

    Returns `base` with their edits made in it too, and those of their edits that were left out
    because they fall inside a change of the agent's.
    """
    if now in (tip, base):
        return base, []
    if base == tip:
        return now, []
    if None in (base, tip, now) or not is_text(base, tip, now):
        return base, [LineEdit(0, 0, 0, len(now or b""))]
    old, middle, new = lines_of(base), lines_of(tip), lines_of(now)
    ours = [(e.start, e.end, old[e.new_start : e.new_end]) for e in edits_between(middle, old)]
    theirs, inside = [], []
    for edit in _line_by_line(edits_between(middle, new)):
        replacement = edit.start, edit.end, new[edit.new_start : edit.new_end]
        if any(_collide(each, replacement) for each in ours):
            inside.append(edit)
        else:
            theirs.append(replacement)
    return spliced(middle, [*ours, *theirs]), inside


def spliced(lines: Lines, replacements: Iterable[tuple[int, int, Lines]]) -> bytes:
    result: Lines = []
    position = 0
    for start, end, new in sorted(replacements, key=lambda each: each[:2]):
        result += *lines[position:start], *new
        position = end
    result += lines[position:]
    # A last line without a line end may no longer be the last.
    ended = (line if line.endswith(b"\n") else line + b"\n" for line in result[:-1])
    return b"".join([*ended, *result[-1:]])


def _collide(one: tuple[int, int, Lines], other: tuple[int, int, Lines]) -> bool:
    (start, end, lines), (other_start, other_end, other_lines) = one, other
    if start > other_end or other_start > end:
        return False
    if (start < other_end and other_start < end) or (start, end) == (other_start, other_end):
        return True
    # They only touch. That is a collision if both would put the same line there.
    return any(line.strip() and line in lines for line in other_lines)


def _line_by_line(edits: Iterable[LineEdit]) -> Iterable[LineEdit]:
    """So that a line which was edited beside a change does not count as part of it."""
    for edit in edits:
        if edit.end - edit.start == edit.new_end - edit.new_start:
            places = enumerate(range(edit.start, edit.end), edit.new_start)
            yield from (LineEdit(old, old + 1, new, new + 1) for new, old in places)
        else:
            yield edit


def _shared(old: Lines, new: Lines) -> int:
    differences = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"
