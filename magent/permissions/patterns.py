"""Wildcard patterns. Matching never backtracks, as an untrusted project may write the pattern."""

import functools
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence


def matches_path(pattern: str, path: str, root: str) -> bool:
    """Without a slash a pattern tests the base name; with one, the absolute or project path."""
    if "/" not in pattern:
        return _matches(_tokens(pattern), os.path.basename(path))
    if pattern.startswith("~/"):
        pattern = os.path.realpath(os.path.expanduser("~")).rstrip("/") + pattern[1:]
    tokens = _tokens(pattern.removeprefix("./") + ("**" if pattern.endswith("/") else ""))
    return _matches(tokens, path) or _matches(tokens, path.removeprefix(f"{root.rstrip('/')}/"))


def may_match_path(pattern: str, path: str, root: str) -> bool:
    """Whether it matches on a file system that ignores case and Unicode form, as macOS's does."""
    home = os.path.realpath(os.path.expanduser("~")).rstrip("/")
    absolute = home + pattern[1:] if pattern.startswith("~/") else pattern
    return matches_path(folded(absolute), folded(path), folded(root))


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def matches_command(pattern: str, command: str) -> bool:
    """`*` is any text. A final ` *` also stands for no arguments at all."""
    forms = {pattern, pattern.removesuffix(" *")}
    return any(_matches(_command_tokens(form), command) for form in forms)


@functools.lru_cache(1024)
def _tokens(pattern: str) -> list[str]:
    return [token for token in re.split(r"(\*\*/|\*\*|\*|\?)", pattern) if token]


@functools.lru_cache(1024)
def _command_tokens(pattern: str) -> list[str]:
    return ["**" if token == "*" else token for token in re.split(r"(\*|\?)", pattern) if token]


def _matches(tokens: list[str], text: str) -> bool:
    reached: Sequence[int] = [0]  # in order, each offset at which the tokens so far can end
    for token in tokens:
        if not (reached := _advance(token, reached, text)):
            return False
    return reached[-1] == len(text)


def _advance(token: str, starts: Sequence[int], text: str) -> Sequence[int]:
    match token:
        case "**":
            return range(starts[0], len(text) + 1)
        case "**/":
            after_slashes = (at + 1 for at in range(starts[0], len(text)) if text[at] == "/")
            return sorted({*starts, *after_slashes})
        case "*":
            return list(_within_a_name(starts, text))
        case "?":
            return [at + 1 for at in starts if at < len(text) and text[at] != "/"]
        case _:
            return [at + len(token) for at in starts if text.startswith(token, at)]


def _within_a_name(starts: Sequence[int], text: str) -> Iterator[int]:
    end = -1
    for start in starts:
        if start > end:
            end = slash if (slash := text.find("/", start)) >= 0 else len(text)
            yield from range(start, end + 1)
