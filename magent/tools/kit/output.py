"""Bounds on what a tool gives back."""

import codecs
import time
from collections.abc import Callable

from msgspec.structs import replace

from magent.content.credentials import Masker, MaskingStream
from magent.content.text import plain_output, shorten, valid_unicode
from magent.content.tools import Diff, ToolResult
from magent.ledger.thread import Thread
from magent.tools.kit.spill import Spill
from magent.tools.kit.terminal import LastFrames, Uncoloured

MAX_RESULT = 12_000
UNMASKED = "unmasked"  # in a result's metadata: the user let the model see its credentials
BOUNDED = "bounded"  # in a result's metadata: the tool has kept it to about a page
WINDOW_NOTE = "context-window"  # in tokens, of the model that last replied
_HEAD, _TAIL = 2_500, 7_500
_LARGEST_PAGE, _SMALLEST_PAGE = 64_000, 2_000
_SHOWN_IN_FULL = 50_000
_GLIMPSE, _GLIMPSE_SECONDS = 400, 1.0
_LEAD_IN = 2**17  # bytes; no credential is longer, and no tail


def page_size(thread: Thread) -> int:
    """The most bytes to give at once: about an eighth of the model's window."""
    window = thread.note(WINDOW_NOTE, int)
    return min(max(window // 2, _SMALLEST_PAGE), _LARGEST_PAGE) if window else _LARGEST_PAGE


def masked(result: ToolResult, masker: Masker) -> ToolResult:
    """Tools mask what they cut or search. This is for all that they pass on whole."""
    if result.metadata.get(UNMASKED):
        return result
    diffs = (Diff(d.path, d.old and masker.text(d.old), masker.text(d.new)) for d in result.diffs)
    return replace(result, text=masker.text(result.text), diffs=tuple(diffs))


def capped(result: ToolResult, spill: Spill) -> ToolResult:
    """A success keeps its start. A failure keeps both ends, as the cause tends to come last."""
    text = valid_unicode(result.text)
    if len(text) > MAX_RESULT and not result.metadata.get(BOUNDED):
        spill.write(text)
        kept = shorten(text, _HEAD, _TAIL) if result.error else shorten(text, _HEAD + _TAIL)
        text = f"{kept.rstrip()}\n{spill.pointer}"
    return replace(result, text=text)


class LiveOutput:
    """Both ends of a stream of any length, in constant memory.

    A long one also goes to `spill`. `show` gets its start, and then a glimpse each second. Once
    the spill is full only the end can ever be seen, so the rest is counted and not masked.
    """

    def __init__(
        self, masker: Masker, spill: Spill | None = None, show: Callable[[str], None] | None = None
    ) -> None:
        self.limit = _HEAD + _TAIL  # characters kept; set it before the first write
        self._spill, self._show = spill, show
        # Colours go first, because one inside a credential would hide it from the masker.
        self._uncoloured, self._masker, self._masking = Uncoloured(), masker, MaskingStream(masker)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._frames = LastFrames()
        self._head = self._tail = ""
        self._length = self._shown = 0
        self._next_glimpse = 0.0
        self._unmasked = bytearray()  # the latest bytes, once the spill is full
        self._has_gap = False  # whether some were dropped before those

    def write(self, data: bytes) -> None:
        self._unmasked += self._uncoloured.feed(data)
        if not (self._spill and self._spill.is_full) or self._is_glimpse_due:
            self._catch_up()
        elif len(self._unmasked) > 2 * _LEAD_IN:
            self._count(self._unmasked[: -2 * _LEAD_IN])
            del self._unmasked[: -2 * _LEAD_IN]
            self._has_gap = True

    def end(self) -> None:
        """Nothing more will come, so nothing need be held back."""
        self._catch_up()
        self._take(self._masking.feed(self._uncoloured.held) + self._masking.rest())
        self._keep(self._frames.held.rstrip("\r"))
        self._uncoloured, self._masking = Uncoloured(), MaskingStream(self._masker)
        self._frames = LastFrames()

    def continue_from(self, earlier: "LiveOutput") -> None:
        """Take over what `earlier` holds back, which may be the start of a credential."""
        self._uncoloured, self._masking = earlier._uncoloured, earlier._masking
        self._decoder = earlier._decoder

    def text(self, is_running: bool = False) -> str:
        self._catch_up()
        held = b"" if is_running else self._decoder.getstate()[0] + self._masking.rest()
        last = (self._frames.held + held.decode(errors="replace")).rstrip("\r")
        if self._length <= self._kept_whole:
            return plain_output(self._head + last)
        first = self.limit // 4
        head, tail = plain_output(self._head[:first]), plain_output(self._tail + last)
        gap = f"[… {self._length + len(last) - self.limit:,} characters left out …]"
        pointer = f"\n{self._spill.pointer}" if self._spill else ""
        return f"{head[:first]}\n{gap}{pointer}\n{tail[first - self.limit :]}"

    @property
    def _kept_whole(self) -> int:
        """A small excess is not worth a cut."""
        return self.limit + self.limit // 10

    @property
    def _is_glimpse_due(self) -> bool:
        return bool(self._show) and time.monotonic() >= self._next_glimpse

    def _catch_up(self) -> None:
        data, self._unmasked = bytes(self._unmasked), bytearray()
        if self._has_gap:  # it may have cut a credential, so what follows it is only a lead-in
            self._count(self._frames.held.encode() + self._masking.rest())
            self._masking, self._frames = MaskingStream(self._masker), LastFrames()
            self._count(self._masking.feed(data[:_LEAD_IN]))
            data, self._tail, self._has_gap = data[_LEAD_IN:], "", False
        if data:
            self._take(self._masking.feed(data))

    def _count(self, dropped: bytes | bytearray) -> None:
        self._length += len(self._decoder.decode(dropped))

    def _take(self, data: bytes) -> None:
        if text := self._decoder.decode(data):
            self._keep(self._frames.feed(text))
            self._show_live(text)

    def _keep(self, text: str) -> None:
        before, self._length, whole = self._length, self._length + len(text), self._kept_whole
        if text and self._spill and self._length > whole and not self._spill.is_full:
            self._spill.write(plain_output(self._head + text if before <= whole else text))
        self._head += text[: whole - len(self._head)]
        self._tail = (self._tail + text[-self.limit :])[-self.limit :]

    def _show_live(self, text: str) -> None:
        self._shown += len(text)
        if self._show and self._shown <= _SHOWN_IN_FULL:
            self._show(plain_output(text))
        elif self._show and self._is_glimpse_due:
            self._next_glimpse = time.monotonic() + _GLIMPSE_SECONDS
            self._show(f"\n[…]\n{plain_output((self._tail + self._frames.held)[-_GLIMPSE:])}")
