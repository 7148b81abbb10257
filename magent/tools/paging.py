"""One page of a text of any size, with the whole text's revision. No I/O."""

import codecs
import hashlib

from msgspec import Struct

PAGE_BYTES = 8_000


class Page(Struct, frozen=True):
    text: str
    revision: str
    total_lines: int
    last_line: int
    next_column: int | None  # set when the page ends inside a line
    is_binary: bool
    signature: bytes  # the first few bytes


class Pager:
    """Feed it the text in pieces. It keeps only the page. Lines and byte columns count from 1."""

    def __init__(self, start_line: int, start_column: int, line_count: int) -> None:
        self._start_line, self._start_column = start_line, start_column
        self._line_count = line_count
        self._hash = hashlib.sha256()
        self._newlines = 0
        self._to_skip = start_column - 1
        self._window = b""
        self._last_byte = b""
        self._start = b""

    def feed(self, piece: bytes) -> None:
        self._hash.update(piece)
        self._start = self._start or piece[:PAGE_BYTES]
        self._last_byte = piece[-1:] or self._last_byte
        lines_to_skip = self._start_line - 1 - self._newlines
        found = piece.count(b"\n")
        self._newlines += found
        if lines_to_skip > found or len(self._window) > PAGE_BYTES:
            return
        if lines_to_skip > 0:
            piece = piece.split(b"\n", lines_to_skip)[-1]
        if self._to_skip:
            line_end = piece.find(b"\n", 0, self._to_skip)
            skipped = min(self._to_skip, len(piece)) if line_end < 0 else line_end
            self._to_skip = self._to_skip - skipped if line_end < 0 else 0
            piece = piece[skipped:]
        self._window += piece[: PAGE_BYTES + 1]

    def page(self) -> Page:
        window, next_column = self._window, None
        if len(window) > PAGE_BYTES:
            window = window[: window.rfind(b"\n", 0, PAGE_BYTES) + 1]
        if self._window and not window:
            whole_characters = codecs.utf_8_decode(self._window[:PAGE_BYTES], "replace")[1]
            window = self._window[:whole_characters]
            next_column = self._start_column + whole_characters
        lines = window.removesuffix(b"\n").split(b"\n")[: self._line_count] if window else []
        text = b"\n".join(line.removesuffix(b"\r") for line in lines)
        return Page(
            text=text.decode("utf-8-sig", "replace"),
            revision=self._hash.hexdigest(),
            total_lines=self._newlines + (self._last_byte not in (b"", b"\n")),
            last_line=self._start_line + len(lines) - 1,
            next_column=next_column,
            is_binary=b"\0" in self._start,
            signature=self._start[:16],
        )
