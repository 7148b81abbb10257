"""Changes to a file's bytes that leave every other byte alone. No I/O."""

import codecs
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from magent.config.errors import MagentError
from magent.tools.files.nearest import nearest_text

_MAX_REPLACEMENTS = 10_000


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    old_text: Annotated[str, Meta(min_length=1)]
    new_text: str


class Change(Struct, frozen=True):
    path: str
    expected_revision: str
    to: str | Sequence[Edit]  # the whole new text, or edits to the old
    replace_all: bool = False


Replacement = tuple[int, int, bytes]  # start, end, and what goes between them


def locate(data: bytes, edits: Sequence[Edit], replace_all: bool) -> list[Replacement]:
    """Where each edit falls in `data`, in the file's order. Line endings match either way."""
    _check_encoding(data, "".join(edit.old_text + edit.new_text for edit in edits))
    found = []
    for number, edit in enumerate(edits, 1):
        name = f"old_text of edit {number}" if len(edits) > 1 else "old_text"
        lines = _lines(edit.new_text)
        for start, end in _spans(data, edit.old_text, name, replace_all):
            ending = _line_ending(data, start) if len(lines) > 1 else b""
            found.append((start, end, ending.join(lines)))
    found.sort()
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


def _spans(data: bytes, text: str, name: str, replace_all: bool) -> list[tuple[int, int]]:
    most = _MAX_REPLACEMENTS if replace_all else 1
    spans = list(itertools.islice(_occurrences(data, text, overlap=not replace_all), most + 1))
    if not spans:
        raise MagentError(
            f"Nothing changed: {name} is not in the file. Copy it exactly."
            f"{nearest_text(data, text)}",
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
    return position > 0 and data[position - 1] > 0x7F and data[position] >= ord("0")


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
