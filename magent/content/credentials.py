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
# A table for `translate`: "a" for each byte that a token may hold, and a space for the others.
_AS_WORDS = re.sub(rb"[\w.-]", b"a", re.sub(rb"[^\w.-]", b" ", bytes(range(256))))
_SHORTEST_TOKEN = b"a" * 20
# A password may hold `/`, `?` and `#` too, unless it then reads as a port and a path.
_USER_AND_PASSWORD = re.compile(
    rb""":\\?/\\?/([^\s:/?#"'<>]{0,200}):(?!(?:\d+|(?i:port))[/?#,])"""
    rb"""([^\s/?#"'<>`]{1,300}|[^\s/@"'<>`]{1,100}(?:/[^\s/@"'<>`]{1,100}){0,4})"""
    rb"@(?=[\w\[$%{])(?!sha\d+:)"
)
_TOKEN_AS_USER = re.compile(rb"://(?=[A-Za-z_]{0,200}\d)(\w{32,200})(?::[\w-]{0,20})?@")
_QUERY_PASSWORD = re.compile(rb"""password=(?<=[?&]password=)([^\s&#"'<>`\\]{1,300})""")
_PLACEHOLDER = (
    rb"\$\w+|%(?:\(\w+\))?[sdv]|%\w+%|(?:\$?\(|[\[:]).*|.*[{}].*|[xX*.]+"
    rb"|[A-Z_]*(?:PASS|TOKEN|SECRET|KEY)[A-Z_]*"
    rb"|(?i:(?:my|your|the|some|db|example|test)?[-_]?"
    rb"(?:p|pw|pwd|pass|passwd|password|secret|token|api[-_]?key|user|test|bar|example)"
    rb"|admin|root|guest|postgres|mysql|changeme)"
)

_KEY_EDGE = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_BASE64 = re.compile(rb"(?:\\[rn])*+([A-Za-z0-9+/=]{4,})")
_WHOLE_KEY_LINE = 32
_WIDEST_MARGIN = 400  # between a key's lines: headers, quotes, and what diff, blame or a log adds

# Extended regular expressions for a search program. Each line with a credential matches one,
# but for the inner lines of a key.
SIGNS = (
    f"({b'|'.join(_TOKENS).decode().replace('.', '[.]')})[A-Za-z0-9_.-]{{16}}",
    r":\\?/\\?/[^ ]*@",
    "[?&]password=",
    "PRIVATE KEY",
)

_SALT = os.urandom(16)  # without it, a mask would let anyone test guesses at a password
_LONGEST_WORD = 8_000

Span = tuple[int, int, str]  # start, end and kind


class Masker:
    def __init__(self, environment: Mapping[str, str] = {}) -> None:
        """It also masks the random-looking values of `environment`'s secret-like variables."""
        values = filter(_looks_random, map(str.strip, secret_values(environment)))
        self._known = {os.fsencode(value) for value in values}

    @property
    def secret_signs(self) -> list[str]:
        """Like `SIGNS`, for the values of variables. They give those away."""
        starts = (value[:40].decode(errors="replace") for value in self._known)
        return [re.sub("[^A-Za-z0-9]+", ".+", start) for start in starts]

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
        edges = list(_KEY_EDGE.finditer(data, max(len(data) - KEY_BLOCK_BYTES, 0)))
        for opening, closing in zip(edges[::-1], [None, *edges[::-1]], strict=False):
            if opening[1] == b"BEGIN" and _block_end(data, opening, closing) > end:
                end = min(end, opening.start())
        return end

    def _may_begin_credential(self, word: bytes) -> bool:
        starts = (*_TOKENS, b":/", b":\\", b"-----", *(value[:6] for value in self._known))
        last = re.split(rb"%\w\w|\\[nt]|[^\w.-]", word)[-1]
        return bool(word) and (
            word.endswith((b":", b"-", b"\\"))
            or b"%" in word[-3:]
            or b"password=" in word
            or any(start in word or (last and start.startswith(last)) for start in starts)
        )

    def _spans(self, data: bytes) -> Iterator[Span]:
        for value in self._known:
            yield from ((*found.span(), "value") for found in re.finditer(re.escape(value), data))
        long_words = b" ".join(set(_long_words(data)))  # far less to search for each kind of token
        for start in (start for start in _TOKENS if start in long_words):
            yield from ((*found.span(), "token") for found in _token_shape(start).finditer(data))
        yield from _url_credentials(data)
        for edge in _KEY_EDGE.finditer(data):
            if edge[1] == b"BEGIN":
                yield from _key_lines_after(data, edge.end())
            else:
                yield from _key_lines_before(data, edge.start())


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


def _long_words(data: bytes) -> Iterator[bytes]:
    shapes, end = data.translate(_AS_WORDS) + b" ", 0
    while (start := shapes.find(_SHORTEST_TOKEN, end)) >= 0:
        end = shapes.find(b" ", start)
        yield data[start:end]


@functools.cache
def _token_shape(start: bytes) -> re.Pattern[bytes]:
    """The literal comes first, which `re` finds quickly. `\\n` and `%3D` end a word."""
    literal = re.escape(start)
    is_word_start = rb"(?:(?<![A-Za-z0-9]%s)|(?<=\\[nt]%s)|(?<=%%\w\w%s))" % ((literal,) * 3)
    return re.compile(literal + is_word_start + _TOKENS[start] + rb"(?![A-Za-z0-9])")


def _url_credentials(data: bytes) -> Iterator[Span]:
    for url in _USER_AND_PASSWORD.finditer(data):
        if url[2] != url[1] and not re.fullmatch(_PLACEHOLDER, url[2]):
            yield *url.span(2), "password"
    for url in _TOKEN_AS_USER.finditer(data):
        yield *url.span(1), "token"
    for query in _QUERY_PASSWORD.finditer(data):
        if not re.fullmatch(_PLACEHOLDER, query[1]):
            yield *query.span(1), "password"


def _key_lines_after(data: bytes, edge: int) -> list[Span]:
    """The base64 that follows a key's first line. Code that only names that line has none."""
    stop = data.find(b"-----", edge, edge + KEY_BLOCK_BYTES)
    lines: list[Span] = []
    for run in _BASE64.finditer(data, edge, stop if stop >= 0 else edge + KEY_BLOCK_BYTES):
        if run.start() - (lines[-1][1] if lines else edge) > _WIDEST_MARGIN:
            break
        if _is_whole_key_line(run):
            lines.append((*run.span(1), "key"))
    return lines


def _key_lines_before(data: bytes, edge: int) -> list[Span]:
    """The base64 that leads up to a key's last line, even if its first line is not in sight."""
    start = max(edge - KEY_BLOCK_BYTES, 0)
    runs = list(_BASE64.finditer(data, max(data.rfind(b"-----", start, edge), start), edge))
    lines: list[Span] = []
    for run in filter(_is_whole_key_line, reversed(runs)):
        if (lines[-1][0] if lines else edge) - run.end() > _WIDEST_MARGIN:
            break
        lines.append((*run.span(1), "key"))
    if not lines:
        return []
    # The last of them may be short. What the earlier lines have too is their margin.
    earlier, last = data[lines[-1][0] : lines[0][1]], lines[0][1]
    return lines + [(*r.span(1), "key") for r in runs if r.start() >= last and r[1] not in earlier]


def _block_end(data: bytes, opening: re.Match[bytes], closing: re.Match[bytes] | None) -> int:
    """How far the key that `opening` begins goes, or may yet go."""
    if closing:
        return closing.end()
    lines = _key_lines_after(data, opening.end())
    return (lines[-1][1] if lines else opening.end()) + 2 * _WIDEST_MARGIN


def _is_whole_key_line(run: re.Match[bytes]) -> bool:
    """As opposed to a long name, a path or a hash."""
    text = run[1]
    return len(text) >= _WHOLE_KEY_LINE and not text.isalpha() and text != text.lower()


def _looks_random(value: str) -> bool:
    """As opposed to a path, an address or the name of something."""
    is_base64 = re.fullmatch("(?=.*[^/]{16})[A-Za-z0-9+/=]+", value)
    if len(value) < 12 or (re.search(r"\s|^[/~.]|://", value) and not is_base64):
        return False
    return any(
        len(word) >= 20 or len(re.findall("[0-9]+|[A-Z]+[a-z]*|[a-z]+|.", word)) >= 4
        for word in re.findall("[^-_./:]{8,}", value)
    )
