"""Expands `*` and `?` on this machine. It may find more than bash does, but never less."""

import fnmatch
import os
from collections.abc import Sequence

from magent.permissions.guards.places import is_within
from magent.permissions.shell.commands import Command
from magent.permissions.shell.programs import Unproven

_MAX_MATCHES = 1_000


def expand(command: Command, folders: Sequence[str], root: str) -> Command:
    """In the result, `wildcards` has the index of each name that a wildcard matched."""
    words: list[str] = []
    matched: list[int] = []
    for index, word in enumerate(command.words):
        is_pattern = index in command.wildcards
        names = sorted({n for f in folders if is_pattern for n in _matches(word, f, root)})
        matched += range(len(words), len(words) + len(names))
        words += names or [word]
    return Command(tuple(words), tuple(matched))


def _matches(pattern: str, folder: str, root: str) -> list[str]:
    found = [""]
    for number, part in enumerate(pattern.split("/")):
        found = [f"{path}/" if number else path for path in found]
        if "*" in part or "?" in part:
            found = [
                path + name
                for path in found
                for name in _names(os.path.join(folder, path), root)
                if _fits(name, part)
            ]
        else:
            found = [path + part for path in found]
        if len(found) > _MAX_MATCHES:
            raise Unproven(f"{pattern} matches too many files to check")
    return [path for path in found if os.path.lexists(os.path.join(folder, path))]


def _names(folder: str, root: str) -> list[str]:
    if not is_within(os.path.realpath(folder), root):
        raise Unproven("a wildcard reaches outside the project")
    try:
        return [".", "..", *os.listdir(folder)]  # before 5.2, bash matches the first two as well
    except OSError:
        return []


def _fits(name: str, pattern: str) -> bool:
    if name.startswith(".") and not pattern.startswith("."):
        return False
    # What `?` stands for in other names depends on the locale.
    loose = pattern if name.isascii() else pattern.replace("?", "*")
    if not name.isascii() and not pattern.isascii():
        return True  # macOS matches either Unicode form
    return fnmatch.fnmatchcase(name, loose.replace("[", "[[]"))
