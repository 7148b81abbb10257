"""Chooses the lines to show around matches, so that a search is often enough to edit from."""

import re
from collections.abc import Callable, Iterable, Sequence

from magent.content.text import plain_output
from magent.tools.files.definitions import Definition, Outline
from magent.tools.files.parts import numbered, split_lines
from magent.tools.search.backend import Hit
from magent.tools.search.masking import MatchedFile

_AROUND_MATCH = 120  # bytes of a long line
_NEARBY = 3
_LONG_DEFINITION, _SHORT_DEFINITION = 120, 30  # lines
# How large a result may grow by what nobody asked for. Another round would cost about as much.
_WITH_DEFINITIONS, _WITH_SURROUNDINGS = 10_000, 4_000


class Excerpt:
    """Some of one file's hits, and the lines chosen to go with them."""

    def __init__(self, found: MatchedFile, hits: Sequence[Hit]) -> None:
        self.hits = {hit.line: hit for hit in hits}
        self._lines = split_lines(found.text or b"")
        self._outline = Outline(self._lines)
        self._rows = {hit.line: f"{hit.line}:{_shown(hit)}" for hit in hits}
        self._cuts: dict[int, str] = {}

    def rows(self) -> list[str]:
        return [self._rows[number] + self._cuts.get(number, "") for number in sorted(self._rows)]

    def beginning_of(self, definition: Definition) -> range:
        """Its first few lines. The last of them will say that it goes on."""
        lines = range(definition.heading, definition.heading + _NEARBY + 1)
        self._cuts[lines[-1]] = f"\n[{definition.name} goes on to line {definition.last}]"
        return lines

    def rows_for(self, numbers: Iterable[int]) -> dict[int, str]:
        """Those that are not shown yet."""
        new = (n for n in numbers if n not in self._rows and 0 < n <= len(self._lines))
        return {n: numbered(n, _cut(self._lines[n - 1])) for n in new}

    def add(self, rows: dict[int, str]) -> None:
        self._rows |= rows

    def definitions_around(self, line: int) -> list[Definition]:
        return list(self._outline.around(line)) if self._lines else []


Choice = Callable[[Excerpt, int], Iterable[int]]  # the lines to go with one that matched


def widen(
    excerpts: Sequence[Excerpt], pattern: str, context: int | None, whole: bool, room: int
) -> bool:
    """Add the lines that were asked for, or else the most useful. False if some did not fit."""
    size = sum(len(row) for excerpt in excerpts for row in excerpt.rows())
    places = [(excerpt, line) for excerpt in excerpts for line in excerpt.hits]

    def add(choose: Choice, to: Sequence[tuple[Excerpt, int]], limit: int) -> bool:
        """For all of those places, or none."""
        nonlocal size
        new: dict[Excerpt, dict[int, str]] = {}
        for excerpt, line in to:
            new.setdefault(excerpt, {}).update(excerpt.rows_for(choose(excerpt, line)))
        more = sum(len(row) for rows in new.values() for row in rows.values())
        if more and size + more > min(limit, room):
            return False
        size += more
        for excerpt, rows in new.items():
            excerpt.add(rows)
        return True

    if whole or context is not None:
        choose = _enclosing(_LONG_DEFINITION) if whole else _nearby(context or 0)
        fits = sum(add(choose, [place], room) for place in places) == len(places)
        if whole:
            add(_headings, places, room)  # of those that were too long to show
            add(_beginning_if_long, places, room)
        return fits
    for place in places:
        add(_named_by(pattern), [place], _WITH_DEFINITIONS)
    add(_headings, places, _WITH_DEFINITIONS)
    if not add(_enclosing(_SHORT_DEFINITION), places, _WITH_SURROUNDINGS):
        add(_nearby(_NEARBY), places, _WITH_SURROUNDINGS)
    return True


def _nearby(count: int) -> Choice:
    return lambda excerpt, line: range(line - count, line + count + 1)


def _enclosing(longest: int) -> Choice:
    def choose(excerpt: Excerpt, line: int) -> Iterable[int]:
        around = excerpt.definitions_around(line)
        is_shown = around and 1 < len(around[0].lines) <= longest
        return around[0].lines if is_shown else _nearby(_NEARBY)(excerpt, line)

    return choose


def _headings(excerpt: Excerpt, line: int) -> Iterable[int]:
    return [definition.heading for definition in excerpt.definitions_around(line)]


def _beginning_if_long(excerpt: Excerpt, line: int) -> Iterable[int]:
    for definition in excerpt.definitions_around(line)[:1]:
        if definition.heading == line and len(definition.lines) > _LONG_DEFINITION:
            return excerpt.beginning_of(definition)
    return ()


def _named_by(pattern: str) -> Choice:
    """A definition that the pattern names in full is what the model is looking for."""
    words = re.sub(r"\\.", " ", pattern)

    def choose(excerpt: Excerpt, line: int) -> Iterable[int]:
        for definition in excerpt.definitions_around(line)[:1]:
            name = rf"(?<![\w-]){re.escape(definition.name)}(?![\w-])"
            if definition.heading == line and re.search(name, words):
                return _beginning_if_long(excerpt, line) or definition.lines
        return ()

    return choose


def _shown(hit: Hit) -> str:
    start = max(hit.column - _AROUND_MATCH, 0) if len(hit.text) > 2 * _AROUND_MATCH else 0
    end = start + 2 * _AROUND_MATCH
    shown = plain_output(hit.text[start:end].decode(errors="replace").rstrip("\r"))
    is_cut = start or end < len(hit.text)
    return f"[line cut; match at column {hit.column}] {shown}" if is_cut else shown


def _cut(line: str) -> str:
    width = 2 * _AROUND_MATCH
    return plain_output(line[:width]) + " [line cut]" * (len(line) > width)
