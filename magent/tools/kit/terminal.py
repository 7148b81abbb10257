"""What a terminal would make of a stream: no colours, and of a redrawn line its last frame."""

import re

from magent.content.text import ESCAPE_SEQUENCE

_ESCAPE = re.compile(ESCAPE_SEQUENCE.pattern.encode())
_UNFINISHED_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|\()?\Z")
_LONGEST_ESCAPE = 2_000
_LONGEST_FRAME = 2_000
_TO_FIRST_COLUMN = re.compile(rb"\x1b\[[01]?G")


class Uncoloured:
    def __init__(self) -> None:
        self.held = b""

    def feed(self, piece: bytes) -> bytes:
        data, self.held = self.held + piece, b""
        if b"\x1b" not in data:
            return data
        if unfinished := _UNFINISHED_ESCAPE.search(data, max(len(data) - _LONGEST_ESCAPE, 0)):
            data, self.held = data[: unfinished.start()], unfinished[0]
        return _ESCAPE.sub(b"", _TO_FIRST_COLUMN.sub(b"\r", data))


class LastFrames:
    """Holds back the last line, which may yet be redrawn."""

    def __init__(self) -> None:
        self.held = ""

    def feed(self, text: str) -> str:
        text = self.held + text
        end = text.rfind("\n") + 1
        lines, line = text[:end], text[end:]
        if "\r" in text:
            lines = "\n".join(map(_last_frame, lines.split("\n")))
            line = _last_frame(line) + "\r" * line.endswith("\r")
        if len(line) > _LONGEST_FRAME:
            lines, line = lines + line.rstrip("\r"), "\r" * line.endswith("\r")
        self.held = line
        return lines


def _last_frame(line: str) -> str:
    return line.rstrip("\r").rpartition("\r")[2]
