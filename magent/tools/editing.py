"""Changes to a file's bytes that leave every other byte alone. No I/O."""

import codecs
import re

from magent.config.errors import MagentError
from magent.content.tools import Diff

_CONTEXT_LINES = 3


def edited(data: bytes, old_text: str, new_text: str) -> bytes:
    """`data` with its one occurrence of `old_text` replaced. Line endings match either way."""
    _check_encoding(data, new_text)
    lines = (re.escape(line) for line in _lines(old_text))
    pattern = re.compile(rb"(?:\r\n|(?<!\r)\n)".join(lines))
    match = pattern.search(data)
    if not match:
        raise MagentError("old_text is not in the file. Copy it exactly.", "no_match")
    if pattern.search(data, match.start() + 1):
        raise MagentError(
            "old_text occurs more than once. Include more of the text around it.", "ambiguous"
        )
    new = _line_ending(data, match.start()).join(_lines(new_text))
    return data[: match.start()] + new + data[match.end() :]


def rewritten(data: bytes | None, content: str) -> bytes:
    """`content`, with the byte order mark and line endings of the file that it replaces."""
    if not data:
        return content.encode()
    if "\ufffd" in content:
        _check_encoding(data, content)
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    if _line_ending(data, 0) == b"\r\n":
        return mark + b"\r\n".join(_lines(content.removeprefix("\ufeff")))
    return mark + content.removeprefix("\ufeff").encode()


def diffs_between(path: str, old: bytes | None, new: bytes) -> tuple[Diff, ...]:
    """The stretch that differs, with a little context."""
    if old is None:
        return (Diff(path, None, _shown(new)),)
    start = _common_prefix(old, new)
    kept = _common_prefix(old[start:][::-1], new[start:][::-1])
    end = len(old) - kept
    for _ in range(_CONTEXT_LINES + 1):
        start = max(old.rfind(b"\n", 0, start), 0)
        end = old.find(b"\n", end) + 1 or len(old)
    start += start > 0
    return (Diff(path, _shown(old[start:end]), _shown(new[start : end + len(new) - len(old)])),)


def _shown(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _common_prefix(first: bytes, second: bytes) -> int:
    """By bisection, because comparing slices runs at the speed of memory."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _lines(text: str) -> list[bytes]:
    return text.replace("\r\n", "\n").encode().split(b"\n")


def _line_ending(data: bytes, position: int) -> bytes:
    end = data.find(b"\n", position)
    end = data.rfind(b"\n") if end < 0 else end
    return b"\r\n" if end > 0 and data[end - 1] == ord("\r") else b"\n"


def _check_encoding(data: bytes, new_text: str) -> None:
    if b"\0" in data[:8000]:
        raise MagentError("This file is binary, or in UTF-16. Change it with bash.", "binary")
    if not new_text.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            raise MagentError(
                "This file is not UTF-8, so only ASCII text can be put in it safely.", "encoding"
            ) from None
