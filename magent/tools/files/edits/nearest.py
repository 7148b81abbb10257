"""What a model probably meant, when the text it wants to replace is not there. No I/O."""

import difflib
import re

from magent.content.text import shorten

_ANCHORS = 8  # words tried
_PLACES = 10  # for each word
_COMPARED = 2_000  # characters
_SIMILAR = 0.5


def nearest_text(data: bytes, wanted: str) -> str:
    """Lines to add to the error, or nothing if no part of `data` is like `wanted`."""
    lines = wanted.lower().strip("\r\n").encode().split(b"\n")
    folded = data.lower()
    matcher = difflib.SequenceMatcher(None, [], _words(b"\n".join(lines)), autojunk=False)
    best, place = _SIMILAR, None
    for start, end in sorted(_candidates(folded, lines)):
        matcher.set_seq1(_words(folded[start:end]))
        likeness = matcher.quick_ratio()  # the share of words in common, in linear time
        if likeness > best or (likeness == best and not place):
            best, place = likeness, (start, end)
    if not place:
        return ""
    text = data[place[0] : place[1]].decode(errors="replace").replace("\r\n", "\n").rstrip("\r\n")
    line = data.count(b"\n", 0, place[0]) + 1
    return f" The nearest text, from line {line}:\n{shorten(text, _COMPARED)}"


def _candidates(data: bytes, lines: list[bytes]) -> set[tuple[int, int]]:
    """Stretches as long as `lines`, lined up on the longest words of those."""
    anchors = {word: number for number, line in enumerate(lines) for word in _words(line)}
    found = set()
    for word in sorted(anchors, key=len, reverse=True)[:_ANCHORS]:
        position = -1
        for _ in range(_PLACES):
            if (position := data.find(word, position + 1)) < 0:
                break
            start = end = position
            for _ in range(anchors[word] + 1):
                start = data.rfind(b"\n", 0, max(start, 0))
            for _ in range(len(lines) - anchors[word]):
                end = data.find(b"\n", end) + 1 or len(data)
            found.add((start + 1, end))
    return found


def _words(text: bytes) -> list[bytes]:
    return re.findall(rb"\w+|\S", text[:_COMPARED])
