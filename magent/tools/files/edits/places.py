"""Changes to a file's bytes that leave every other byte alone. No I/O."""

import codecs
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from magent.config.errors import MagentError
from magent.tools.files.edits.nearest import nearest_text
from magent.tools.files.lookalikes import lookalike_text

_MAX_REPLACEMENTS = 10_000
_LINES = re.compile(r" *(\d{1,9}) *(?:- *(\d{1,9}) *)?")


class Edit(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    lines: str | int | None = None
    after_line: int | None = None
    old_text: str | None = None
    through: str | None = None
    after: str | None = None
    before: str | None = None
    new_text: str

    @property
    def anchors(self) -> dict[str, str]:
        """The texts to look for, by field."""
        names = ("old_text", "through", "after", "before")
        return {name: text for name in names if (text := getattr(self, name))}

    @property
    def is_by_number(self) -> bool:
        return bool(self.lines) or self.after_line is not None


class Change(Struct, frozen=True):
    path: str
    expected_revision: str
    to: str | Sequence[Edit]  # the whole new text, or edits to the old
    replace_all: bool = False


Replacement = tuple[int, int, bytes]  # start, end, and what goes between them
Moved = Callable[[int, int], tuple[int, int]]  # from the model's line numbers to today's


def locate(
    data: bytes, edits: Sequence[Edit], replace_all: bool, moved: Moved = lambda *lines: lines
) -> list[Replacement]:
    """Where each edit falls in `data`, in the file's order. Line endings match either way."""
    _check_encoding(data, "".join(t for e in edits for t in (*e.anchors.values(), e.new_text)))
    found = []
    for number, edit in enumerate(edits, 1):
        which = f" of edit {number}" if len(edits) > 1 else ""
        places = (edit.lines, edit.after_line is not None, edit.old_text, edit.after, edit.before)
        if sum(map(bool, places)) != 1 or (edit.through and not edit.old_text):
            raise MagentError(
                f"Nothing changed: the place{which} must be exactly one of lines, after_line, a "
                "non-empty old_text (which through may follow), after and before.",
                "invalid_arguments",
            )
        if edit.is_by_number:
            found.append(_as_lines(data, *_numbered_span(data, edit, which, moved), edit.new_text))
        else:
            found += _by_text(data, edit, which, replace_all)
    found.sort(key=lambda replacement: replacement[:2])  # insertions at one place keep their order
    if any(_may_split_character(data, start) for start, _, _ in found) and not _is_utf8(data):
        raise MagentError(
            "Nothing changed: this file is not UTF-8, and a match may be the second byte of a "
            "character, as in Shift-JIS. Start old_text earlier or later, after ASCII text.",
            "encoding",
        )
    if any(second[0] < first[1] for first, second in itertools.pairwise(found)):
        raise MagentError("Two edits overlap, so none was made. Merge them into one.", "overlap")
    return found


def replaced(data: bytes, replacements: Sequence[Replacement]) -> bytes:
    view, position = memoryview(data), 0
    parts: list[bytes | memoryview] = []
    for start, end, text in replacements:
        parts += view[position:start], text
        position = end
    return b"".join([*parts, view[position:]])


def rewritten(data: bytes | None, content: str) -> bytes:
    """`content`, with the byte order mark and line endings of the file that it replaces."""
    if not data:
        return content.encode()
    _check_encoding(data, content)
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    if _line_ending(data, 0) == b"\r\n":
        return mark + b"\r\n".join(_lines(content.removeprefix("\ufeff")))
    return mark + content.removeprefix("\ufeff").encode()


def _numbered_span(data: bytes, edit: Edit, which: str, moved: Moved) -> tuple[int, int]:
    if edit.after_line == -1:
        return len(data), len(data)
    total = data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
    first = last = 0
    if edit.after_line is not None:
        first, last = moved(edit.after_line + 1, edit.after_line)
    elif (span := _LINES.fullmatch(str(edit.lines))) and int(span[1]) <= int(span[2] or span[1]):
        first, last = moved(int(span[1]), int(span[2] or span[1]))
    if first < 1 or last > total:
        raise MagentError(
            f"Nothing changed: the place{which} is not a line or a range, such as 7-9, within "
            f"the file's {total} lines.",
            "invalid_arguments",
        )
    return _line_start(data, first), _line_start(data, last + 1)


def _line_start(data: bytes, number: int) -> int:
    *before, rest = data.split(b"\n", number - 1)
    return len(data) - (len(rest) if len(before) == number - 1 else 0)


def _by_text(data: bytes, edit: Edit, which: str, replace_all: bool) -> Iterator[Replacement]:
    field, anchor = next(iter(edit.anchors.items()))
    lines = _lines(edit.new_text)
    for start, end in _spans(data, anchor, field + which, replace_all):
        if edit.old_text:
            last = _end_of(data, edit.through, end, which) if edit.through else end
            yield start, last, (_line_ending(data, start) if len(lines) > 1 else b"").join(lines)
        else:
            below = data.find(b"\n", end - 1) + 1 or len(data)
            gap = below if edit.after else data.rfind(b"\n", 0, start) + 1
            yield _as_lines(data, gap, gap, edit.new_text)


def _end_of(data: bytes, text: str, position: int, which: str) -> int:
    for _, end in _occurrences(data[position:], text, overlap=False):
        return position + end
    raise MagentError(f"Nothing changed: through{which} does not follow its old_text.", "no_match")


def _as_lines(data: bytes, start: int, end: int, text: str) -> Replacement:
    """`text` as whole lines. The file keeps its mark, and its lack of a final newline."""
    mark = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    start, end = max(start, mark), max(end, mark)
    if not text:
        return start, end, b""
    ending = _line_ending(data, start)
    body = ending.join(_lines(text)).removesuffix(ending)
    if mark < end == len(data) and not data.endswith(b"\n"):
        return start, end, ending + body if start == end else body
    return start, end, body + ending


def _spans(data: bytes, text: str, name: str, replace_all: bool) -> list[tuple[int, int]]:
    most = _MAX_REPLACEMENTS if replace_all else 1
    spans = list(itertools.islice(_occurrences(data, text, overlap=not replace_all), most + 1))
    if not spans:
        raise MagentError(
            f"Nothing changed: {name} is not in the file. Copy it exactly."
            f"{lookalike_text(data, text) or nearest_text(data, text)}",
            "no_match",
        )
    if len(spans) > most and replace_all:
        raise MagentError(f"{name} occurs over {most:,} times. Use bash for that.", "too_large")
    if len(spans) > most:
        first, second = (data.count(b"\n", 0, start) + 1 for start, _ in spans)
        raise MagentError(
            f"Nothing changed: {name} occurs more than once, first on lines {first} and {second}. "
            "Include more of the text around it, or set replace_all.",
            "ambiguous",
        )
    return spans


def _occurrences(data: bytes, text: str, overlap: bool) -> Iterator[tuple[int, int]]:
    lines, position = _lines(text), 0
    if len(lines) == 1 or b"\r" not in data:  # a plain search is many times quicker
        exact = b"\n".join(lines)
        while (start := data.find(exact, position)) >= 0:
            yield start, start + len(exact)
            position = start + (1 if overlap else len(exact))
    else:
        pattern = re.compile(rb"(?:\r\n|(?<!\r)\n)".join(map(re.escape, lines)))
        while match := pattern.search(data, position):
            yield match.span()
            position = match.start() + 1 if overlap else match.end()


def _lines(text: str) -> list[bytes]:
    return text.replace("\r\n", "\n").encode().split(b"\n")


def _line_ending(data: bytes, position: int) -> bytes:
    end = data.find(b"\n", position)
    end = data.rfind(b"\n") if end < 0 else end
    return b"\r\n" if end > 0 and data[end - 1] == ord("\r") else b"\n"


def _check_encoding(data: bytes, text: str) -> None:
    """Raise unless `text` would mean the same in the encoding of `data`."""
    if b"\0" in data[:8000] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise MagentError("This file is binary, or in UTF-16. Change it with bash.", "binary")
    if b"\x1b" in data and re.search(rb"\x1b\$[@AB()]", data):
        raise MagentError("This file is in ISO-2022, not UTF-8. Change it with bash.", "encoding")
    if not text.isascii() and not _is_utf8(data):
        raise MagentError(
            "This file is not UTF-8, so only ASCII text can be matched or put in it safely.",
            "encoding",
        )


def _may_split_character(data: bytes, position: int) -> bool:
    """No multibyte encoding ends a character with a byte below that of `0`."""
    return 0 < position < len(data) and data[position - 1] > 0x7F and data[position] >= ord("0")


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
