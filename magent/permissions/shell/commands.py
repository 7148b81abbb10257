"""A shell line as the rules see it: its commands, and the files that they name."""

import os
import re
import shlex
from collections.abc import Iterator

from msgspec import Struct

from magent.permissions.shell.programs import find_program
from magent.workspace.protocol import Workspace

MAX_PATHS = 200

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
_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")


class Command(Struct, frozen=True):
    words: tuple[str, ...]  # without their quotes, and with any leading assignments

    def __str__(self) -> str:
        return " ".join(map(_quoted, self.words))

    @property
    def beginning(self) -> str | None:
        """What "always" may stand for, with any harmless options. None if only this command."""
        program = find_program(self.words)
        return program.name if program and program.is_harmless_with(self.words) else None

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

    @property
    def only_reads(self) -> bool:
        """Whether it certainly changes no file."""
        programs = [(find_program(command.words), command.words) for command in self.commands]
        return not self.unclear and all(
            program and program.only_reads and program.is_harmless_with(words)
            for program, words in programs
        )

    @property
    def changes_what_it_names(self) -> bool:
        programs = (find_program(command.words) for command in self.commands)
        return any(program and program.writes for program in programs)


async def named_paths(line: CommandLine, workspace: Workspace) -> tuple[str, ...] | None:
    """Each file that an argument could name, from any folder that the line enters.

    None if there are too many to check.
    """
    folders, found = [""], dict[str, str]()
    for command in (*line.commands, Command(("<", *line.inputs))):
        names = {name for word in command.words[1:] for name in _names_in(word)}
        enters = command.words[0] in ("cd", "pushd")
        if enters and not names:
            names = {"~"}
        places = {os.path.join("" if n[0] == "~" else f, n) for n in names for f in folders}
        if len(found) + len(places) > MAX_PATHS:
            return None
        for place in sorted(places - found.keys()):
            found[place] = await workspace.resolve(place)
        if enters:
            folders += [found[place] for place in sorted(places)]
    return tuple(dict.fromkeys(found.values()))


def _names_in(word: str) -> set[str]:
    """The word, and what follows a mark in it: `--file=a`, `-fa`, `@a`, `HEAD:a`."""
    names = {word[match.end() :] for match in _BEFORE_A_PATH.finditer(word[:80])}
    if not word.startswith("-") or "/" in word or "." in word:
        names.add(word)
    return names - {"", *_DEVICES}


def _quoted(word: str) -> str:
    return (
        word if word.startswith("~/") and shlex.quote(word[1:]) == word[1:] else shlex.quote(word)
    )
