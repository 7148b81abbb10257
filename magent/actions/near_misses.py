"""What to say to a slash command that does not exist, before a request is spent on it."""

import difflib
import os
from collections.abc import Collection

from magent.actions.project import may_have_files
from magent.actions.venue import Venue
from magent.config.errors import MagentError
from magent.definitions.commands.folders import find_commands
from magent.permissions.trust import why_it_ended

_NOTE = "unknown_command"
_LIKENESS = 0.75
_SUGGESTED = 3


def hold_back(name: str, argument: str, known: Collection[str], venue: Venue) -> None:
    """Raises if a command was probably meant, unless the user has just been told so."""
    typed = f"/{name} {argument}"
    if venue.runtime.store.note(venue.session.id, _NOTE, str) == typed:
        return
    if explanation := _explanation(name, known, venue):
        venue.log.set_note(_NOTE, typed)
        raise MagentError(
            f"There is no command /{name}. {explanation} To send it as a prompt, send it again.",
            "unknown_command",
        )


def _explanation(name: str, known: Collection[str], venue: Venue) -> str:
    scope, paths = venue.session.scope, venue.runtime.paths
    for problem in find_commands(scope, paths).problems:
        if os.path.basename(problem.path) == f"{name.rpartition(':')[2]}.md":
            return f"Skipped {problem}."
    near = " or ".join(f"/{each}" for each in _near(name.lower(), known)[:_SUGGESTED])
    question = f"Did you mean {near}?" if near else ""
    lost_trust = why_it_ended(scope, paths) if may_have_files(scope) else ""
    return f"{question} {lost_trust}".strip()


def _near(name: str, known: Collection[str]) -> list[str]:
    """Those that differ by a slip of the hand, or only by a folder or a server before them."""
    spellings = {each.lower().removeprefix("$"): each for each in known}
    endings = (f":{name}", f"__{name}")
    longer = [each for each in spellings if each.endswith(endings)]
    alike = difflib.get_close_matches(name, spellings, _SUGGESTED, _LIKENESS)
    return [spellings[each] for each in dict.fromkeys(longer + alike)]
