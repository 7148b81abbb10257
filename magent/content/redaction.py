"""Takes secrets and private paths out of text and of nested data."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from magent.config.errors import MagentError
from magent.content.text import plain_output

MAX_DEPTH = 24
_MIN_KNOWN = 6

# A label is a whole word, or a whole part of a name such as DB_PASSWORD or apiKey.
_LABEL = (
    r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?=passw))"
    r"(auth(?:orization)?|passw(?:or)?d|passphrase|token|secret|credential|cookie"
    r"|(?:api|access|private)[-_ ]?key)s?(?:(?![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
)
_MENTION = re.compile(_LABEL, re.I)
_ASSIGNMENT = (
    rf"""(?i)({_LABEL}[\w-]{{0,40}}["']?[ \t]{{0,8}}[=:](?![=:])[ \t]{{0,8}})"""
    r"""(?!<redacted|\.\.\.)(?:(?:bearer|basic) )?(?:"[^"\n]*"|'[^'\n]*'|\S+)"""
)
_SHAPES = {
    "pem": (
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)"
        r"|\A[\w+/=\n]*-----END [A-Z ]*-----"  # a log's tail may start inside one
    ),
    "jwt": r"(?<![\w-])eyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*",
    "key": (
        r"\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xai-|gsk_|hf_|npm_|tvly-|AIza)"
        r"[\w-]{12,}|\bA[KS]IA[0-9A-Z]{16}\b"
    ),
    "bearer": r"(?<=[Bb]earer )[\w.~+/=-]{8,}",
    "userinfo": r"(?<=://)[^\s/@]+(?=@)",
}
_LONG_WORD = r"(?a)[\w+=-]{32,}"
_BASE64 = r"[A-Za-z0-9+/]{32,}={0,2}"
_HARMLESS = r"(?i)[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class UnsafeData(MagentError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"The data cannot be redacted safely: it {problem}.", "unsafe_data")


def secret_values(variables: Mapping[str, str]) -> list[str]:
    """The values of those variables whose names suggest a secret."""
    return [
        value
        for name, value in variables.items()
        if name.upper().endswith(("_KEY", "_PASS", "_PWD", "_PAT")) or _MENTION.search(name)
    ]


def mask_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Mask `known` values, assignments to secret-like names, and strings shaped like keys."""
    for value in sorted(known, key=len, reverse=True):
        if len(value) >= _MIN_KNOWN:
            text = text.replace(value, "<redacted:known>")
    for kind, shape in _SHAPES.items():
        text = re.sub(shape, f"<redacted:{kind}>", text)
    return re.sub(_ASSIGNMENT, r"\1<redacted:value>", text)


class Redactor:
    """Stricter than `mask_secrets`: it would rather lose evidence than let a secret through."""

    def __init__(
        self,
        roots: Mapping[str, str] = {},
        known: Iterable[str] = (),
        first: Callable[[str], str] = str,
    ) -> None:
        """`roots` gives the folder for each name, such as `$HOME`. `first` is a further mask."""
        folders = ((folder.rstrip("/"), name) for name, folder in roots.items())
        self._roots = sorted((each for each in folders if each[0]), key=lambda each: -len(each[0]))
        self._known, self._first = list(known), first

    def text(self, text: str, whole_lines: bool = True) -> str:
        """With `whole_lines`, a line that so much as mentions a secret is dropped."""
        text = mask_secrets(self._first(plain_output(text)), self._known)
        for folder, name in self._roots:
            text = re.sub(rf"(?<![\w.-]){re.escape(folder)}(?![\w-])", name, text)
        text = re.sub(_LONG_WORD, _mask_if_random, re.sub(_BASE64, _mask_if_base64, text))
        if not whole_lines:
            return text
        lines = text.split("\n")
        return "\n".join("<redacted:line>" if _MENTION.search(line) else line for line in lines)

    def data(self, value: object, depth: int = 0) -> Any:
        """A redacted copy of JSON-like data. A cycle shows as too much nesting."""
        if depth > MAX_DEPTH:
            raise UnsafeData(f"is circular, or nested more than {MAX_DEPTH} deep")
        match value:
            case None | bool() | int() | float():
                return value
            case str():
                return self.text(value)
            case list() | tuple():
                return [self.data(each, depth + 1) for each in value]
            case dict():
                return {
                    self.text(str(key), whole_lines=False): self._field(str(key), each, depth)
                    for key, each in value.items()
                }
        raise UnsafeData(f"holds a live {type(value).__name__}")

    def _field(self, key: str, value: object, depth: int) -> Any:
        return "<redacted:value>" if _MENTION.search(key) else self.data(value, depth + 1)


def _mask_if_random(match: re.Match[str]) -> str:
    word = match[0]
    mixed = any(c.isdigit() for c in word) and any(c.isalpha() for c in word)
    return "<redacted:random>" if mixed and not re.fullmatch(_HARMLESS, word) else word


def _mask_if_base64(match: re.Match[str]) -> str:
    """Slashes occur in paths too, but those have far fewer capitals."""
    word = match[0]
    return _mask_if_random(match) if sum(c.isupper() for c in word) * 5 > len(word) else word
