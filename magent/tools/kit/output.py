"""Bounds on what a tool gives back."""

import codecs
import time
from collections.abc import Callable

from msgspec.structs import replace

from magent.content.credentials import Masker, MaskingStream
from magent.content.text import plain_output, shorten, valid_unicode
from magent.content.tools import Diff, ToolResult
from magent.tools.kit.spill import Spill

MAX_RESULT = 12_000
UNMASKED = "unmasked"  # in a result's metadata: the user let the model see its credentials
_HEAD, _TAIL = 2_500, 7_500
_KEPT_WHOLE = 11_000  # leaves a tool room to add its exit status
_SHOWN_IN_FULL = 50_000
_GLIMPSE, _GLIMPSE_SECONDS = 400, 1.0


def masked(result: ToolResult, masker: Masker) -> ToolResult:
    """Tools mask what they cut or search. This is for all that they pass on whole."""
    if result.metadata.get(UNMASKED):
        return result
    diffs = (Diff(d.path, d.old and masker.text(d.old), masker.text(d.new)) for d in result.diffs)
    return replace(result, text=masker.text(result.text), diffs=tuple(diffs))


def capped(result: ToolResult, spill: Spill) -> ToolResult:
    """A success keeps its start. A failure keeps both ends, as the cause tends to come last."""
    text = valid_unicode(result.text)
    if len(text) > MAX_RESULT:
        spill.write(text)
        kept = shorten(text, _HEAD, _TAIL) if result.error else shorten(text, _HEAD + _TAIL)
        text = f"{kept.rstrip()}\n{spill.pointer}"
    return replace(result, text=text)


class LiveOutput:
    """Both ends of a stream of any length, in constant memory.

    A long one also goes to `spill`. `show` gets its start, and then a glimpse each second.
    """

    def __init__(
        self, masker: Masker, spill: Spill | None = None, show: Callable[[str], None] | None = None
    ) -> None:
        self._masker, self._masking = masker, MaskingStream(masker)
        self._spill, self._show = spill, show
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = ""
        self._length = 0
        self._next_glimpse = 0.0

    def write(self, data: bytes) -> None:
        self._take(self._masking.feed(data))

    def end(self) -> None:
        """Nothing more will come, so nothing need be held back."""
        rest, self._masking = self._masking.rest(), MaskingStream(self._masker)
        self._take(rest)

    def _take(self, data: bytes) -> None:
        if not (text := self._decoder.decode(data)):
            return
        before, self._length = self._length, self._length + len(text)
        if self._spill and self._length > _KEPT_WHOLE and not self._spill.is_full:
            self._spill.write(plain_output(self._head + text if before <= _KEPT_WHOLE else text))
        self._head += text[: _KEPT_WHOLE - len(self._head)]
        self._tail = (self._tail + text[-_TAIL:])[-_TAIL:]
        if self._show and self._length <= _SHOWN_IN_FULL:
            self._show(plain_output(text))
        elif self._show and time.monotonic() >= self._next_glimpse:
            self._next_glimpse = time.monotonic() + _GLIMPSE_SECONDS
            self._show(f"\n[…]\n{plain_output(self._tail[-_GLIMPSE:])}")

    def text(self) -> str:
        unfinished = (self._decoder.getstate()[0] + self._masking.rest()).decode(errors="replace")
        if self._length <= _KEPT_WHOLE:
            return plain_output(self._head + unfinished)
        head, tail = plain_output(self._head[:_HEAD]), plain_output(self._tail + unfinished)
        gap = f"[… {self._length - _HEAD - _TAIL:,} characters left out …]"
        pointer = f"\n{self._spill.pointer}" if self._spill else ""
        return f"{head[:_HEAD]}\n{gap}{pointer}\n{tail[-_TAIL:]}"
