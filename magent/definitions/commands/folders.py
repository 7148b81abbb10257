"""The Markdown commands of one scope."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from magent.config import other_agents
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.definitions.commands.command import MarkdownCommand, read_command
from magent.definitions.files.folders import ANY_MARKDOWN, Found, Problem, folder
from magent.permissions import trust
from magent.workspace.mirror.root import definitions_root

TYPED_NAME = r"\w[\w.:-]*(?<![.:])|-[\w-]*"  # the second is for an Action's name
Standing = Literal["user", "project", "untrusted"]


class NamedCommand(Struct, frozen=True):
    name: str
    standing: Standing
    folder: str
    command: MarkdownCommand


class Commands(Struct, frozen=True):
    found: list[NamedCommand]  # of two with one name and standing, the later wins
    problems: list[Problem]


def find_commands(scope: Scope, paths: Paths) -> Commands:
    """`review/api.md` is `/review:api`."""
    commands, approved = Commands([], []), trust.approved(scope, paths)
    for place, inside, contents in _look(scope, paths, other_agents.are_used(paths)):
        commands.problems.extend(contents.problems)
        for command in contents.items:
            name = command.path.removeprefix(f"{place}/").removesuffix(".md")
            name = name.replace("/", ":").replace(" ", "-")
            if not re.fullmatch(TYPED_NAME, name) or name.startswith("mcp__"):
                why = "name it with letters, digits, _ and -, and do not begin with mcp__"
                commands.problems.append(Problem(command.path, why))
                continue
            is_trusted = approved.covers(command.path, command.source)
            standing: Standing = ("project" if is_trusted else "untrusted") if inside else "user"
            commands.found.append(NamedCommand(name, standing, place, command))
    return commands


def commands_changed_at(scope: Scope, paths: Paths, settings: Settings) -> float:
    looks = _look(scope, paths, settings.use_other_agents_files, quick=True)
    return max(found.changed_at for _, _, found in looks)


def _look(
    scope: Scope, paths: Paths, borrows: bool, quick: bool = False
) -> Iterator[tuple[str, str | None, Found[MarkdownCommand]]]:
    """Each folder, the project's root if it is the project's, and its contents."""
    root = str(definitions_root(scope, paths) or "")
    personal = [f"{paths.config}/commands", *other_agents.personal("commands", borrows)]
    places: list[tuple[str, str | None]] = [(place, None) for place in reversed(personal)]
    if root:
        own = f"{root}/{trust.OWN_COMMANDS}"
        theirs = other_agents.in_project("commands", root, borrows)
        places += [(place, root) for place in reversed([own, *theirs])]
    for place, inside in places:
        yield place, inside, folder(place, ANY_MARKDOWN, read_command, inside).look(quick)
