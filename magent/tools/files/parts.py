"""Chosen ranges and definitions of a text, with their line numbers. No I/O."""

import difflib
import re
from collections.abc import Iterable, Sequence

from magent.config.errors import MagentError
from magent.tools.files.definitions import Outline

_RANGE = re.compile(r"(\d{1,9})?(-)?(\d{1,9})?")
_MAX_PARTS = 50
_MAX_LISTED = 60


def split_lines(data: bytes) -> list[str]:
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def numbered(number: int, line: str) -> str:
    return f"{number}\t{line}"


def as_ranges(numbers: Iterable[int]) -> str:
    """Such as `1-3,7`."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] + 1 == number:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(f"{first}-{last}" if last > first else str(first) for first, last in runs)


def show_parts(lines: Sequence[str], parts: str, room: int) -> str:
    """As many of the lines that `parts` names as fit in `room` characters."""
    names = re.findall(r"[^,\s]+", re.sub(r"(?<=\d) *- *(?=\d)", "-", parts))
    if not 0 < len(names) <= _MAX_PARTS:
        raise MagentError(f"Give 1 to {_MAX_PARTS} parts, as in `1-30,main`.", "invalid_arguments")
    outline = Outline(lines)
    found = {name: _lines_of(name, outline, len(lines)) for name in names}
    notes = [_missing(name, outline, len(lines)) for name in found if not any(found[name])]
    wanted = sorted({number for ranges in found.values() for each in ranges for number in each})
    if not wanted:
        raise MagentError(" ".join(notes), "not_found")
    rows = []
    for index, number in enumerate(wanted):
        row = numbered(number, lines[number - 1])
        if (room := room - len(row) - 1) < 0:
            rest = as_ranges(wanted[index:])
            notes.append(f"No room for lines {rest}. Read them next, or from start_line={number}.")
            break
        rows.append(row)
    return "\n".join([*rows, *(f"[{note}]" for note in notes)])


def _lines_of(part: str, outline: Outline, total: int) -> list[range]:
    if not (found := _RANGE.fullmatch(part)):
        return [definition.lines for definition in outline.named(part)]
    first, dash, last = found.groups()
    if not first:
        return [range(max(total - int(last or 0), 0) + 1, total + 1)]
    end = int(last or total) if dash else int(first)
    return [range(max(int(first), 1), min(end, total) + 1)]


def _missing(part: str, outline: Outline, total: int) -> str:
    if _RANGE.fullmatch(part):
        return f"No lines {part}: the file has {total}."
    names = outline.names()
    close = difflib.get_close_matches(part.rpartition(".")[2], names, 5) or names[:_MAX_LISTED]
    return f"No definition of {part}." + (f" There are: {', '.join(close)}." if close else "")
