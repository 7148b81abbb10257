"""Finds what is unmistakably a credential, and puts a mask in its place. No I/O.

Ordinary source must come through untouched, so this knows only full-length shapes. A mask never
spans lines, so line numbers hold. The same value has the same mask until Magent restarts.
"""

import functools
import hashlib
import os
import re
from collections.abc import Iterator, Mapping

from magent.content.redaction import secret_values

MASK = re.compile(rb"<masked:(?:key|token|password|value):[0-9a-f]{8}>")
KEY_BLOCK_BYTES = 32_000  # the most that a private key is taken to span

# How a token begins, and what follows that.
_TOKENS = {
    **dict.fromkeys((b"ghp_", b"gho_", b"ghu_", b"ghs_", b"ghr_"), rb"[A-Za-z0-9]{36,}"),
    **dict.fromkeys((b"sk_live_", b"sk_test_", b"rk_live_"), rb"[A-Za-z0-9]{24,}"),
    **dict.fromkeys((b"AKIA", b"ASIA"), rb"(?![A-Z0-9]*EXAMPLE)[A-Z0-9]{16}"),
    b"github_pat_": rb"\w{70,}",
    b"glpat-": rb"[\w-]{20,}",
    b"xox": rb"[abeprs]-\d+-[\w-]{20,}",
    b"sk-": rb"(?=[\w-]{0,200}?[A-Za-z0-9]{20})[\w-]{32,}",
    b"xai-": rb"[A-Za-z0-9]{60,}",
    b"gsk_": rb"[A-Za-z0-9]{48,}",
    b"hf_": rb"[A-Za-z0-9]{34,}",
    b"npm_": rb"[A-Za-z0-9]{36,}",
    b"pypi-Ag": rb"[\w-]{50,}",
    b"tvly-": rb"(?:[a-z]+-)?[A-Za-z0-9]{32,}",
    b"AIza": rb"[\w-]{35}",
    b"SG.": rb"[\w-]{22}\.[\w-]{43}",
    b"AGE-SECRET-KEY-1": rb"[A-Z0-9]{58}",
    b"eyJ": rb"[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{20,}",
}
_URL_PASSWORD = re.compile(rb"""://([^\s:/?#@"'<>]{0,200}):([^\s/?#"'<>`]{1,300})@(?=[\w\[$%{])""")
_PLACEHOLDER = re.compile(
    rb"(?i)[$%{\[(*:].*|.*[{}].*|x+|\.+|(?:my|your|the|some|db|example|test)?[-_]?"
    rb"(?:p|pw|pwd|pass|passwd|password|secret|token|api[-_]?key|user|test|bar|example)"
    rb"|admin|root|guest|postgres|mysql|changeme"
)

_KEY_EDGE = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# Between a key's lines: the quoting of source code, and the margins of diffs, `cat -n` and grep.
_KEY_GAP = re.compile(
    rb"(?:\n[+>]|\n(?:[^\s:]{1,200}[:-])?[ \t]*\d+[\t:-]|\n[^\s:]{1,200}:(?=\S)|\\[rn]"
    rb"""|[\s"'`,;#*\\.|]|(?<=[\s"'])(?:\+|//)(?=[\s"'])|(?<=\n)-(?!----[A-Z])"""
    rb"|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)*+"
)
_KEY_LINE = re.compile(rb"[A-Za-z0-9+/=]+")
_WHOLE_KEY_LINE = 16
_KEY_TAIL = re.compile(rb"(?:^[A-Za-z0-9+/=]{64,76}\r?\n)+(?:[A-Za-z0-9+/=]{1,76}\r?\n)?\Z", re.M)

_SALT = os.urandom(16)  # without it, a mask would let anyone test guesses at a password
_LONGEST_WORD = 8_000

Span = tuple[int, int, str]  # start, end and kind


class Masker:
    def __init__(self, environment: Mapping[str, str] = {}) -> None:
        """It also masks the random-looking values of `environment`'s secret-like variables."""
        values = filter(_looks_random, map(str.strip, secret_values(environment)))
        self._known = {os.fsencode(value) for value in values}

    def text(self, text: str) -> str:
        data = text.encode(errors="surrogatepass")
        return text if (masked := self.mask(data)) is data else masked.decode(errors="replace")

    def mask(self, data: bytes, values: dict[bytes, bytes] | None = None) -> bytes:
        """`data` itself if it has no credential. `values` is told what each mask stands for."""
        parts: list[bytes] = []
        position = 0
        for start, end, kind in sorted(self._spans(data), key=lambda span: (span[0], -span[1])):
            if end > position:
                value = data[max(start, position) : end]
                digest = hashlib.blake2s(value, digest_size=4, key=_SALT).hexdigest()
                mask = f"<masked:{kind}:{digest}>".encode()
                parts += data[position:start], mask
                position = end
                if values is not None:
                    values[mask] = value
        return b"".join([*parts, data[position:]]) if parts else data

    def settled(self, data: bytes) -> int:
        """How much of `data` can be masked now, whatever follows it."""
        word = max(map(data.rfind, (b" ", b"\n", b"\r", b"\t"))) + 1
        may_grow = len(data) - word < _LONGEST_WORD and self._may_begin_credential(data[word:])
        end = word if may_grow else len(data)
        # The edge of a key has spaces in it, and the block that it opens has many lines.
        line = max(data.rfind(b"\n"), len(data) - _LONGEST_WORD, 0)
        if (edge := data.find(b"-----BEGIN", line)) >= 0:
            end = min(end, edge)
        for opening in _KEY_EDGE.finditer(data, max(len(data) - KEY_BLOCK_BYTES, 0)):
            if opening[1] == b"BEGIN":
                last = max((stop for _, stop, _ in _key_lines(data, opening.end())), default=0)
                gap = _KEY_GAP.match(data, max(last, opening.end()))
                if gap and data.count(b"\n", gap.end()) <= 2:  # its short last lines may follow
                    return min(end, opening.start())
        return end

    def _may_begin_credential(self, word: bytes) -> bool:
        starts = (*_TOKENS, b"://", b"-----", *(value[:6] for value in self._known))
        last = re.split(rb"""[=("',]""", word)[-1]
        return bool(word) and (
            word.endswith((b":", b":/"))
            or any(start in word or (last and start.startswith(last)) for start in starts)
        )

    def _spans(self, data: bytes) -> Iterator[Span]:
        for value in self._known:
            yield from ((*found.span(), "value") for found in re.finditer(re.escape(value), data))
        for start in filter(data.__contains__, _TOKENS):
            yield from ((*found.span(), "token") for found in _token_shape(start).finditer(data))
        for url in _URL_PASSWORD.finditer(data):
            if url[2] != url[1] and not _PLACEHOLDER.fullmatch(url[2]):
                yield *url.span(2), "password"
        for edge in _KEY_EDGE.finditer(data):
            if edge[1] == b"BEGIN":
                yield from _key_lines(data, edge.end())
            elif tail := _KEY_TAIL.search(data, max(edge.start() - 4_000, 0), edge.start()):
                yield from (
                    (*line.span(), "key") for line in _KEY_LINE.finditer(data, *tail.span())
                )


class MaskingStream:
    """Masks bytes that arrive in pieces. It holds back only what may be part of a credential."""

    def __init__(self, masker: Masker) -> None:
        self._masker, self._held = masker, b""

    def feed(self, piece: bytes) -> bytes:
        data = self._held + piece
        settled = self._masker.settled(data)
        self._held = data[settled:]
        return self._masker.mask(data[:settled])

    def rest(self) -> bytes:
        """What is held back, as it would be if nothing more came."""
        return self._masker.mask(self._held)


def may_be_key_line(line: bytes) -> bool:
    """Whether only the lines around `line` can tell that it is not part of a private key."""
    return bool(re.fullmatch(rb"""[\s"'`#*]*[A-Za-z0-9+/=]{16,}(?:\\[rn]|[\s"'`,;+\\.])*""", line))


@functools.cache
def _token_shape(start: bytes) -> re.Pattern[bytes]:
    """The literal comes first, which `re` finds quickly. An escape such as `\\n` ends a word."""
    literal = re.escape(start)
    is_word_start = rb"(?:(?<![A-Za-z0-9]%s)|(?<=\\[nt]%s))" % (literal, literal)
    return re.compile(literal + is_word_start + _TOKENS[start] + rb"(?![A-Za-z0-9])")


def _key_lines(data: bytes, position: int) -> Iterator[Span]:
    """The base64 that follows a key's first line. Code that only names that line has none."""
    while (gap := _KEY_GAP.match(data, position)) and (line := _KEY_LINE.match(data, gap.end())):
        after = _KEY_GAP.match(data, position := line.end())
        assert after
        is_last = data.startswith((b"-----END", b"="), after.end())
        if len(line[0]) < _WHOLE_KEY_LINE and not is_last:
            return
        if not after[0] and not is_last and position < len(data):  # such as `aLongFunctionName(`
            return
        yield *line.span(), "key"


def _looks_random(value: str) -> bool:
    """As opposed to a path, an address or the name of something."""
    if len(value) < 12 or re.search(r"\s|^[/~.]|://", value):
        return False
    words = re.findall("[A-Za-z0-9]{8,}", value)
    changes = (len(re.findall("[0-9]+|[A-Z]+[a-z]*|[a-z]+", word)) for word in words)
    return any(count >= 4 for count in changes)
