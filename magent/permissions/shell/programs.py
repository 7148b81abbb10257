"""What is known of common programs: the options with which each stays the same kind of act."""

import functools
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

_LONGEST_NAME = 3  # words


class Program(Struct, frozen=True):
    """One table of programs.toml, which describes the fields."""

    name: str
    options: frozenset[str]
    only_reads: bool
    writes: bool
    option_files: bool

    def is_harmless_with(self, words: Sequence[str]) -> bool:
        """An option's separate value is judged as a word of its own, which can only be stricter."""
        arguments = words[len(self.name.split()) :]
        if self.option_files and any(word.startswith("@") for word in arguments):
            return False
        return all(self._is_known(word) for word in arguments if re.match("-.", word))

    def _is_known(self, option: str) -> bool:
        name = option.partition("=")[0]
        if name in self.options or f"{name}=" in self.options or option == "--":
            return True
        if option[1:].isdigit():
            return "-N" in self.options
        for letter in option[1:]:  # short options that are run together
            if f"-{letter}=" in self.options:
                return True  # the rest is its value
            if f"-{letter}" not in self.options:
                return False
        return True


def find_program(words: Sequence[str]) -> Program | None:
    beginnings = (tuple(words[:count]) for count in range(_LONGEST_NAME, 0, -1))
    return next(filter(None, map(_programs().get, beginnings)), None)


@functools.cache
def _programs() -> dict[tuple[str, ...], Program]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {
        tuple(name.split()): Program(
            name,
            frozenset(table.get("options", "").split()),
            table.get("only_reads", False),
            table.get("writes", False),
            table.get("option_files", False),
        )
        for names, table in tables.items()
        for name in names.split(", ")
    }
