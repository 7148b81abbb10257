"""Puts what follows a slash command into the text of a command or a skill."""

import itertools
import re

from magent.content.prose import without_blocks

# `$$1`, `\$1`, `$150` and `$4,050` are no placeholders.
_PLACEHOLDER = (
    r"(?<![$\\])\$(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<name>[A-Z][A-Z0-9_]*)\b"
    r"|(?P<number>\d)(?!\w|[.,]\d))"
)
_WORD = r"""(\w+=)?(?:"([^"]*)"|'([^']*)')(?!\S)|\S+"""


def words_in(argument: str) -> list[str]:
    """Quotes join words. One that is never closed, as in "don't", is only a letter."""
    return [
        word[0] if word[2] is None and word[3] is None else "".join(word.groups(""))
        for word in re.finditer(_WORD, argument)
    ]


def fill_in(template: str, argument: str) -> tuple[str, bool]:
    """The text, and whether all of `argument` found a place in it.

    What was put in is not read again, and a placeholder without a value stays as it is.
    """
    words, numbers = words_in(argument), _numbers(template)
    names = {found["name"] for found in re.finditer(_PLACEHOLDER, template)}
    pairs = (word.partition("=") for word in words)
    named = {key: value for key, is_pair, value in pairs if is_pair and key in names}
    plain = [word for word in words if "=" not in word or word.partition("=")[0] not in named]
    unplaced = set(range(len(plain)))

    def value(found: re.Match[str]) -> str:
        if found["name"] == "ARGUMENTS":
            unplaced.clear()
            return argument
        if found["name"]:
            return named.get(found["name"], found[0])
        position = int(found["index"]) if found["index"] else numbers.get(found["number"])
        if position is None or position >= len(plain):
            return found[0]
        unplaced.discard(position)
        return plain[position]

    return re.sub(_PLACEHOLDER, value, template), not unplaced


def _numbers(template: str) -> dict[str, int]:
    """The position that each of `$0` to `$9` stands for.

    Claude Code now counts from 0. It used to count from 1, as Codex and OpenCode do, so the text
    itself must say which. A number that only code blocks use belongs to the script or SQL in them.
    """
    used = {found["number"] for found in re.finditer(_PLACEHOLDER, without_blocks(template))}
    counted = itertools.takewhile(used.__contains__, "0123456789"[0 if "0" in used else 1 :])
    return {number: position for position, number in enumerate(counted)}
