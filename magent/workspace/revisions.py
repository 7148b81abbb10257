"""Naming a file's contents, and telling two contents apart. No I/O."""

import hashlib
from collections.abc import Callable
from typing import TypeVar

import trio

from magent.editor.buffers import Splice

T = TypeVar("T")

_SHOWN_DIGITS = 8
INLINE_BYTES = 256 * 1024  # working on less than this is quicker than changing threads


async def compute(size: int, function: Callable[[], T]) -> T:
    """Run `function`, which works on `size` bytes, without holding up the event loop."""
    if size <= INLINE_BYTES:
        return function()
    return await trio.to_thread.run_sync(function, abandon_on_cancel=True)


def revision_of(data: bytes | None) -> str:
    return "absent" if data is None else hashlib.sha256(data).hexdigest()


def short(revision: str) -> str:
    """As the model is shown it. All 64 digits would cost it over 30 tokens each time."""
    return revision[:_SHOWN_DIGITS]


def is_revision(given: str, revision: str) -> bool:
    return given == revision or (len(given) >= _SHOWN_DIGITS and revision.startswith(given.lower()))


async def find_revision(data: bytes | None) -> str:
    return await compute(len(data or b""), lambda: revision_of(data))


async def find_splice(old: bytes | None, new: bytes) -> Splice:
    stretch = await compute(len(new), lambda: difference(old or b"", new))
    return Splice(await find_revision(old), *stretch)


def difference(old: bytes, new: bytes) -> tuple[int, int, bytes]:
    """The start and end of the one stretch of `old` that differs, and what `new` has there."""
    most = min(len(old), len(new))
    start = _longest(most, lambda low, high: old[low:high] == new[low:high])
    kept = _longest(
        most - start, lambda low, high: old[-high : -low or None] == new[-high : -low or None]
    )
    return start, len(old) - kept, new[start : len(new) - kept]


def _longest(most: int, agree: Callable[[int, int], bool]) -> int:
    """By bisection, because comparing slices runs at the speed of memory."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        if agree(low, middle):
            low = middle
        else:
            high = middle - 1
    return low
