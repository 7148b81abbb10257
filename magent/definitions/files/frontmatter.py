"""Markdown with frontmatter, as people really write it.

Each top-level entry is read alone, and only when it is asked for. So a sloppy description cannot
take a tool restriction down with it. A plain one-line value is text as it stands.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from magent.content.text import valid_unicode
from magent.definitions.files.errors import DefinitionError

T = TypeVar("T")

MAX_HEADER = 64 * 1024
_YAML_SIGNS = "\"'[]{}|>&!#"
# Names need no YAML parser, which is slow to load and takes `no` and `1.10` for other things.
_PLAIN_LIST = re.compile(r'\[((?:[\w.*/, -]|"[\w.*/-]*")*)\]')
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Document:
    """Keys match whatever their case and joints: `top-p`, `top_p` and `topP` are one key."""

    def __init__(self, header: str | None, body: str) -> None:
        self.header, self.body = header, body
        self._entries = _entries(header or "")

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, key: str) -> bool:
        return _canonical(key) in self._entries

    def value(self, key: str) -> Any:
        """Text, a list or a map; None if the key is missing or empty."""
        source = self._source(key)
        if "\n" not in source and not source.strip().startswith(tuple(_YAML_SIGNS)):
            plain = source.strip().partition(" # ")[0].rstrip()  # people leave colons unquoted
            return None if plain in ("", "null", "~") else plain
        from magent.definitions.files.strict_yaml import load_value  # noqa: PLC0415

        return load_value(key, source)

    def text(self, key: str) -> str:
        """Prose, which is taken as it stands when it is not valid YAML."""
        try:
            if isinstance(value := self.value(key), str | None):
                return valid_unicode(value or "").strip()
        except DefinitionError:
            pass
        prose = " ".join(self._source(key).split())
        quote = prose[:1] if prose.startswith(('"', "'")) else ""
        is_wrapped = prose.endswith(quote) or prose.count(quote) == 1
        return prose.removeprefix(quote).removesuffix(quote) if is_wrapped else prose

    def word(self, key: str) -> str:
        return self.text(key).partition(" #")[0].strip()

    def words(self, key: str) -> tuple[str, ...]:
        """A list, or a line of items with commas between them."""
        if plain := _PLAIN_LIST.fullmatch(self._source(key).strip()):
            return tuple(_split(plain[1].replace('"', "")))
        value = self.value(key)
        items = _split(value.partition(" #")[0]) if isinstance(value, str) else value or ()
        if not isinstance(items, list | tuple) or any(isinstance(i, list | dict) for i in items):
            raise DefinitionError(f"`{key}` must be a list of names")
        names = [valid_unicode(str(item)) for item in items if item not in ("", None)]
        # YAML takes `[Task(one, two)]` for two items.
        is_cut = any(name.count("(") > name.count(")") for name in names)
        return tuple(_split(", ".join(names)) if is_cut else names)

    def switch(self, key: str, default: bool = False) -> bool:
        word = self.word(key)
        return switch(word, key) if word else default

    def typed(self, key: str, kind: type[T] | Any) -> T | None:
        """The value as a `kind`, which is any type that msgspec can check."""
        if (value := self.value(key)) is None:
            return None
        try:
            converted: T = msgspec.convert(value, kind, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise DefinitionError(f"`{key}` cannot be {value!r:.60}: {error}") from None
        return converted

    def _source(self, key: str) -> str:
        first, *others = self._entries.get(_canonical(key), [""])
        if any(other.strip() != first.strip() for other in others):
            raise DefinitionError(f"`{key}` is given twice; keep one")
        return first


def parse(data: bytes) -> Document:
    """Split a file into frontmatter and body. Without frontmatter it is all body."""
    text = decode(data).strip()
    fence, _, rest = text.partition("\n")
    if fence.rstrip() != "---":
        return Document(None, text)
    if not (closing := re.search(r"^(?:-{3,}|\.\.\.)[ \t]*$", rest, re.M)):
        raise DefinitionError("the frontmatter never ends; close it with a line of ---")
    if closing.start() > MAX_HEADER:
        raise DefinitionError(f"the frontmatter is over {MAX_HEADER // 1024} KB; shorten it")
    header = rest[: closing.start()].replace("\xa0", " ")  # as copied from a web page
    return Document(header, rest[closing.end() :].strip())


def decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DefinitionError(f"line {line} is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise DefinitionError("it holds NUL bytes; save the file as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def switch(value: object, key: str) -> bool:
    if (word := str(value).lower()) not in _SWITCHES:
        raise DefinitionError(f"`{key}` is true or false, not {value!r:.60}")
    return _SWITCHES[word]


def _canonical(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "")


def _entries(header: str) -> dict[str, list[str]]:
    """What follows each top-level key's colon, up to the next such key."""
    lines = textwrap.dedent(header).split("\n")
    entries: list[tuple[str, list[str]]] = []
    for line in lines:
        key, colon, rest = line.partition(":")
        name = _canonical(key.rstrip().strip("\"'"))
        if colon and (name.isalnum() or name == "*") and not line.startswith("-"):
            entries.append((name, [rest]))
        elif entries and not line.startswith("#"):
            entries[-1][1].append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            raise DefinitionError(f"the frontmatter must be `key: value` lines, not {line!r:.60}")
    found: dict[str, list[str]] = {}
    for name, source in entries:
        found.setdefault(name, []).append("\n".join(source).rstrip())
    return found


def _split(line: str) -> list[str]:
    """Split at commas, except those in parentheses, as in `Task(one, two)`."""
    items = re.findall(r"(?:\([^()]*\)|[^,])+", line) if "(" in line else line.split(",")
    return [item.strip() for item in items if item.strip()]
