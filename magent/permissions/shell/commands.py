"""A shell line as the rules see it: its commands, and the files that they name."""

import os
import re
import shlex
from collections.abc import Iterator

from msgspec import Struct

_WRAPPERS = {
    "builtin",
    "command",
    "env",
    "exec",
    "nice",
    "nohup",
    "sudo",
    "time",
    "timeout",
    "xargs",
}
KEYWORDS = frozenset(
    "case coproc do done elif else esac fi for function if in select then time until while".split()  # noqa: SIM905
)
_ASSIGNMENT = re.compile(r"\w+\+?=")
_BEFORE_A_PATH = re.compile(r"^-\w(?=.)|^@|=@?|:(?!//)")
DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")


class Command(Struct, frozen=True):
    words: tuple[str, ...]  # without their quotes, and with any leading assignments
    wildcards: tuple[int, ...] = ()  # the index of each word that the shell will expand
    is_piped: bool = False  # it reads what another command prints

    def __str__(self) -> str:
        return " ".join(map(_quoted, self.words))

    def disguises(self) -> Iterator["Command"]:
        """What else this may amount to: `X=1 sudo /bin/rm a` is also `rm a`."""
        for index, word in enumerate(self.words[:16]):
            name = os.path.basename(word)
            yield Command((name, *self.words[index + 1 :]))
            if index == 0 and name not in _WRAPPERS and not _ASSIGNMENT.match(word):
                return


class CommandLine(Struct, frozen=True):
    text: str
    commands: tuple[Command, ...]
    inputs: tuple[str, ...] = ()  # files after `<`
    unclear: str | None = None  # why `commands` may not be all that the line does
    begins_plainly: bool = False  # its first command runs first, and in the line's own shell


def names_in(word: str) -> set[str]:
    """The word, and what follows a mark in it: `--file=a`, `-fa`, `@a`, `HEAD:a`."""
    names = {word[match.end() :] for match in _BEFORE_A_PATH.finditer(word[:80])}
    if not word.startswith("-") or "/" in word or "." in word:
        names.add(word)
    return names - {"", *DEVICES}


def _quoted(word: str) -> str:
    return (
        word if word.startswith("~/") and shlex.quote(word[1:]) == word[1:] else shlex.quote(word)
    )
