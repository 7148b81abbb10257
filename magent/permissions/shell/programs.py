"""Reads a command by the table in programs.toml: which words are options, and which are files."""

import functools
import re
import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from magent.permissions.shell.launchers import Launch, find_launch

_LONGEST_NAME = 3  # words
_LISTS = ("options", "script_in", "leading", "deep", "selects", "variables")


class Unproven(Exception):
    """Why a command cannot be shown to be harmless."""

    def __init__(self, reason: str, shows_withheld: bool = False) -> None:
        super().__init__(reason)
        self.shows_withheld = shows_withheld


class Program(Struct, frozen=True, forbid_unknown_fields=True):
    """One table of programs.toml, which describes the fields."""

    name: str
    does: Literal["looks", "checks", None] = None
    options: frozenset[str] = frozenset()
    values: dict[str, str] = {}
    script: str | None = None
    script_in: frozenset[str] = frozenset()
    leading: frozenset[str] = frozenset()
    operands: str = "(?s).*"
    at_most: int | None = None
    forbidden: str | None = None
    writes: bool = False
    reads: Literal["nothing", "names", "files", "trees", "listed", "repository"] = "nothing"
    deep: frozenset[str] = frozenset()
    selects: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()


Option = tuple[str, str | None]  # with its value


class KnownUse(Struct, frozen=True):
    """A command of a known program, with only harmless options."""

    program: Program
    words: tuple[str, ...]
    start: int  # the index of its first argument
    options: tuple[Option, ...]
    places: tuple[int, ...]  # the index of each operand, less the script
    script: str | None  # if an operand gives it
    launch: Launch | None = None
    folder: str = "."  # from `git -C`

    @property
    def operands(self) -> list[str]:
        return [self.words[place] for place in self.places]

    @property
    def is_deep(self) -> bool:
        return not self.program.deep.isdisjoint(["*", *(name for name, _ in self.options)])

    def options_without(self, unwanted: Collection[str]) -> list[str]:
        """As arguments, for asking the program something else."""
        return [
            word
            for name, value in self.options
            if name not in unwanted
            for word in _spelled(self.program, name, value)
        ]

    def values_of(self, option: str) -> list[str]:
        return [value or "" for name, value in self.options if name == option]


def find_usage(words: tuple[str, ...]) -> KnownUse | None:
    """None if the program is unknown. Raises Unproven if an argument may be harmful."""
    folder, skipped = git_prefix(words)
    launch, program = None, _named((words[0], *words[skipped + 1 :]))
    if program and skipped and program.does != "looks":
        return None
    if (other := find_launch(words)).start or other.installed_in:
        launched = _named((other.name, *words[other.start + 1 :]))
        if launched and launched.does == "checks":
            launch, program, skipped = other, launched, other.start
    if not program:
        return None
    start = skipped + len(program.name.split())
    options, places = _split(program, words, start)
    files = _without_script(program, words, options, places)
    if program.leading and places and not program.leading.issuperset(words[start : places[0]]):
        raise Unproven(f"an option before {words[places[0]]} may change what runs")
    script, places = words[places[0]] if files != places else None, files
    _check_arguments(program, words[start:], options, [words[place] for place in places])
    return KnownUse(program, words, start, tuple(options), tuple(places), script, launch, folder)


def git_prefix(words: tuple[str, ...]) -> tuple[str, int]:
    """The folder of `git -C`, and how many words stand between `git` and its command."""
    folder, skipped = ".", 0
    if words[:2] == ("git", "-C") and len(words) > 2:
        folder, skipped = words[2], 2
    if words[0] == "git" and words[skipped + 1 : skipped + 2] == ("--no-pager",):
        skipped += 1
    return folder, skipped


def _split(program: Program, words: Sequence[str], start: int) -> tuple[list[Option], list[int]]:
    options: list[Option] = []
    places: list[int] = []
    has_ended, rest = False, iter(range(start, len(words)))
    for place in rest:
        word = words[place]
        if not re.match("(?s)-.", word) or "*" in program.options:
            places.append(place)
        elif has_ended or (places and program.reads == "files"):
            # A BSD program takes it for a file, and `uniq` would write to that.
            raise Unproven(f"{word} could be an option or a file")
        elif word == "--":
            has_ended = program.does == "looks"  # a test runner passes the rest on
        else:
            options += _options_in(program, word)
            if (last := options[-1])[1] is None and f"{last[0]}=" in program.options:
                following = next(rest, None)
                # Were the table wrong about the value, the program would take this for an option.
                if following is None or re.match(r"-\D", words[following]):
                    raise Unproven(f"{word} has no plain value")
                options[-1] = (last[0], words[following])
    return options, places


def _options_in(program: Program, word: str) -> list[Option]:
    known, (name, equals, value) = program.options, word.partition("=")
    if len(name) > 2 and (name in known or f"{name}=" in known):
        return [(name, value if equals else None)]
    if word[1:].isdecimal() and "-#" in known:
        return [("-n", word[1:])]
    found: list[Option] = []
    for end, letter in enumerate(word[1:], 2):  # short options that are run together
        if f"-{letter}=" in known or f"-{letter}?" in known:
            return [*found, (f"-{letter}", word[end:] or None)]
        if f"-{letter}" not in known or letter == "#":
            raise Unproven(f"{name} is not known to be harmless")
        found.append((f"-{letter}", None))
    return found


def _without_script(
    program: Program, words: Sequence[str], options: list[Option], places: list[int]
) -> list[int]:
    if program.script is None:
        return places
    scripts = [value or "" for name, value in options if name in program.script_in]
    if not scripts:
        if program.reads == "repository" and places and "--" in words[: places[0]]:
            raise Unproven("commits may follow this `--`")
        scripts, places = [words[places[0]] if places else ""], places[1:]
    for script in scripts:
        if not re.fullmatch(program.script, script):
            raise Unproven(f"{script!r} is not known to be harmless")
    return places


def _check_arguments(
    program: Program, arguments: Sequence[str], options: list[Option], operands: list[str]
) -> None:
    doubtful = [
        # Many test runners read more options from the file after an `@`.
        *(word for word in arguments if program.does == "checks" and word.startswith("@")),
        *(word for word in arguments if program.forbidden and re.search(program.forbidden, word)),
        *(word for word in operands if not re.fullmatch(program.operands, word)),
        *(operands[program.at_most :] if program.at_most is not None else ()),
        *(
            f"{name} {value}"
            for name, value in options
            if name in program.values and not re.fullmatch(program.values[name], value or "")
        ),
    ]
    if doubtful:
        raise Unproven(f"{doubtful[0]!r} is not known to be harmless")


def _spelled(program: Program, name: str, value: str | None) -> list[str]:
    if value is None:
        return [name]
    if name.startswith("--"):
        return [f"{name}={value}"]
    return [name + value] if value else [name, value]


def _named(words: tuple[str, ...]) -> Program | None:
    beginnings = (words[:count] for count in range(_LONGEST_NAME, 0, -1))
    return next(filter(None, map(programs().get, beginnings)), None)


@functools.cache
def programs() -> dict[tuple[str, ...], Program]:
    found = {}
    for names, table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items():
        fields = table | {key: table[key].split() for key in _LISTS if key in table}
        for name in names.split(", "):
            found[tuple(name.split())] = msgspec.convert(fields | {"name": name}, Program)
    return found
