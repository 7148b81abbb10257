"""Bounds on what a tool gives back."""

import codecs

from msgspec.structs import replace

from magent.content.text import plain_output, shorten, valid_unicode
from magent.content.tools import ToolResult

MAX_RESULT = 12_000
_HEAD, _TAIL = 2_500, 7_500


def capped(result: ToolResult) -> ToolResult:
    """A success keeps its start. A failure keeps both ends, as the cause tends to come last."""
    text = result.text
    if len(text) > MAX_RESULT:
        text = shorten(text, _HEAD, _TAIL) if result.error else shorten(text, _HEAD + _TAIL)
    return replace(result, text=valid_unicode(text))


class LiveOutput:
    """Both ends of a stream of any length, in constant memory."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._head = self._tail = ""
        self._length = 0

    def write(self, data: bytes) -> None:
        text = self._decode(data)
        self._length += len(text)
        room = _HEAD - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-_TAIL:]

    def text(self) -> str:
        missing = self._length - len(self._head) - len(self._tail)
        gap = f"\n[… {missing:,} characters left out …]\n" if missing else ""
        return plain_output(self._head + gap + self._tail + self._decode(b"", final=True))
