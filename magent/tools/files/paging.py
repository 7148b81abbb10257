"""One page of a text of any size, with the whole text's revision. No I/O."""

import codecs
import hashlib

from msgspec import Struct

from magent.content.credentials import KEY_BLOCK_BYTES, Masker, MaskingStream

_SNIFFED = 8_000  # bytes in which a NUL marks a binary file
_SLICE = 2**16  # masked at a time, so that little beyond the page is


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

    def __init__(
        self, start_line: int, start_column: int, line_count: int, masker: Masker | None, size: int
    ) -> None:
        self._start_line, self._start_column = start_line, start_column
        self._line_count, self._size = line_count, size
        self._masking = masker and MaskingStream(masker)
        self._hash = hashlib.sha256()
        self._newlines = 0
        self._lead_in = b""  # what comes just before the page, where a private key may begin
        self._lines_to_skip: int | None = None  # known once the page has been reached
        self._to_skip = start_column - 1
        self._window = b""
        self._last_byte = b""
        self._start = b""

    def feed(self, piece: bytes) -> None:
        self._hash.update(piece)
        self._start = self._start or piece[:_SNIFFED]
        self._last_byte = piece[-1:] or self._last_byte
        lines_before_page = self._start_line - 1 - self._newlines
        self._newlines += (found := piece.count(b"\n"))
        if self._lines_to_skip is None:
            rest = b"" if lines_before_page > found else piece.split(b"\n", lines_before_page)[-1]
            self._lead_in = (self._lead_in + piece[: len(piece) - len(rest)])[-KEY_BLOCK_BYTES:]
            if lines_before_page > found:
                return
            self._lines_to_skip, piece = self._lead_in.count(b"\n"), self._lead_in + rest
        for start in range(0, len(piece), _SLICE):
            if len(self._window) <= self._size:
                part = piece[start : start + _SLICE]
                self._take(self._masking.feed(part) if self._masking else part)

    def _take(self, piece: bytes) -> None:
        if self._lines_to_skip:
            *skipped, piece = piece.split(b"\n", self._lines_to_skip)
            self._lines_to_skip -= len(skipped)
            if self._lines_to_skip:
                return
        if self._to_skip:
            line_end = piece.find(b"\n", 0, self._to_skip)
            columns = min(self._to_skip, len(piece)) if line_end < 0 else line_end
            self._to_skip = self._to_skip - columns if line_end < 0 else 0
            piece = piece[columns:]
        self._window += piece[: self._size + 1]

    def page(self) -> Page:
        """Call once, after the last piece."""
        self._take(self._masking.rest() if self._masking else b"")
        window, next_column = self._window, None
        if len(window) > self._size:
            window = window[: window.rfind(b"\n", 0, self._size) + 1]
        if self._window and not window:
            whole_characters = codecs.utf_8_decode(self._window[: self._size], "replace")[1]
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
