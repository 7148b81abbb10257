"""Where functions, classes and the like begin and end, in any indented language. No I/O.

It goes by keywords and indentation, so it needs no grammar and copes with broken code. It only
chooses which lines to show, and they are shown with their numbers.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

_LONGEST_HEADING = 300
_MODIFIER = (
    r"(?:pub(?:\([\w ]+\))?|export|default|declare|async|static|public|private|protected|internal"
    r"|abstract|final|sealed|open|override|inline|unsafe|const|data|local|typedef)\s+"
)
_KEYWORD = (
    r"(?:defp?|defmodule|class|fn|func|function\*?|fun|sub|struct|enum|union|trait|interface"
    r"|type|module|mod|object|record|macro_rules!|impl(?:<.*?>)?(?: .* for)?)"
)
_STATEMENT = r"(?:if|else|for|foreach|while|do|switch|catch|try|return|match|with|new|await)\b"
_HEADINGS = (
    rf"\s*(?:{_MODIFIER})*{_KEYWORD}\s+(?:\(.*?\)\s*)?(?:\w+[.:])?(?!(?:in|is|of)\b)([\w$]+)"
    r"(?:\s*(?:[^\w\s.,]|$)|\s+(?:struct|interface|extends|implements|do)\b)",
    r"\((?:[\w-]+-)?def[\w*-]*\s+'?\(?([^\s()]+)",  # Lisp
    r"(?:export )?(?:pub )?(?:(?:const|let|var|static) )?(?:\w+\.)*([\w$]+)(?::[^=]+)? = ",
    r"\s*(?:(?:const|let) )?([\w$]+)(?: =|:) (?:async )?(?:function\b|\(.*\).* => \{$)",
)
# As in C and Java, where only the brace that follows tells a definition from a call.
_SIGNATURE = rf"\s*+(?!{_STATEMENT})(?:[\w<>\[\],*&:~?]+ +)*[\w:*&]*?([\w$]++)\("
_CLOSER = re.compile(r"[)\]}>{]|(?:end|where)\b")
_PREAMBLE = ("@", "#", "//", "/*", "*", ";;")


class Definition(Struct, frozen=True):
    """Lines count from 1."""

    name: str
    first: int  # of its decorators and comments
    heading: int
    last: int

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


class Outline:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._known: dict[int, Definition | None] = {}

    def named(self, name: str) -> list[Definition]:
        """`name` may be qualified, as `Class.method` is."""
        outer, _, own = name.replace("::", ".").rpartition(".")
        found = [each for each in self._holding(own) if each.name == own]
        if not outer:
            return found
        owner = outer.rpartition(".")[2]
        parents = self.named(owner)
        return [
            each
            for each in found
            if any(parent.heading < each.heading <= parent.last for parent in parents)
            or re.search(rf"\b{re.escape(owner)}\b.*{re.escape(own)}", self._line(each.heading))
        ]

    def names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self._holding("")))

    def around(self, number: int) -> Iterator[Definition]:
        """The definitions that hold a line, the innermost first."""
        depth = _LONGEST_HEADING
        for above in range(number, max(number - 2_000, 0), -1):
            line = self._line(above)
            if _is_code(line) and _indent(line) < depth and not _CLOSER.match(line.lstrip()):
                depth = _indent(line)
                if (found := self._at(above)) and found.last >= number:
                    yield found
                if not depth:
                    return

    def _holding(self, text: str) -> Iterator[Definition]:
        numbers = (number for number, line in enumerate(self._lines, 1) if text in line)
        return filter(None, map(self._at, numbers))

    def _line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def _at(self, number: int) -> Definition | None:
        if number not in self._known:
            name = self._name(number)
            self._known[number] = (
                Definition(name, self._first(number), number, self._last(number)) if name else None
            )
        return self._known[number]

    def _name(self, number: int) -> str | None:
        line = self._line(number).rstrip()
        if len(line) > _LONGEST_HEADING:
            return None
        for heading in _HEADINGS:
            if found := re.match(heading, line):
                return found[1]
        if not (found := re.match(_SIGNATURE, line)):
            return None
        for below in range(number, number + 12):
            line = self._line(below).rstrip()[:_LONGEST_HEADING]
            head = "".join(map(self._line, range(number, below + 1)))
            if head.count("(") == head.count(")"):
                opens = line.endswith("{") or self._line(below + 1).strip() == "{"
                return found[1] if opens else None
        return None

    def _first(self, heading: int) -> int:
        first, depth = heading, _indent(self._line(heading))
        for above in range(heading - 1, max(heading - 200, 0), -1):
            line = self._line(above)
            if line.lstrip().startswith(_PREAMBLE) and _indent(line) - depth in (0, 1):
                first = above
            elif not line.strip() or (_indent(line) <= depth and line.lstrip()[0] not in ")]"):
                break  # anything else may be the arguments of a decorator
        return first

    def _last(self, heading: int) -> int:
        opening = self._line(heading)
        last, depth, is_in_string = heading, _indent(opening), _toggles_string(opening)
        is_in_braces = opening.rstrip().endswith("{")
        for number in range(heading + 1, len(self._lines) + 1):
            line = self._line(number)
            if opening.startswith("("):  # a Lisp docstring is not indented
                if line.startswith(("(", ";")):
                    break
                last = number if line.strip() else last
            elif is_in_string or (line.strip() and _indent(line) > depth):
                last = number
            elif _indent(line) == depth and _CLOSER.match(line.lstrip()):
                last, is_in_braces = number, line.rstrip().endswith("{")
                if not re.search(r"(?:[:{(\[]|\bwhere)\s*(?:#.*)?$|^\s*\)[^;]*$", line):
                    break
            elif _is_code(line) and (not is_in_braces or self._name(number)):
                break  # within braces, a label or a string's line may stand further left
            is_in_string ^= _toggles_string(line)
        return last


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//"))


def _toggles_string(line: str) -> bool:
    return (line.count('"""') + line.count("'''")) % 2 == 1
