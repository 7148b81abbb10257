"""The user's own instructions, for every project: Magent's AGENTS.md, or else another agent's."""

import os

from msgspec.structs import replace

from magent.config import other_agents
from magent.config.errors import MagentError
from magent.content.events import Notice
from magent.content.text import printable
from magent.definitions.files.folders import Problem, read_definition, reason
from magent.definitions.files.frontmatter import decode
from magent.definitions.prompt.imports import Importer
from magent.permissions import storage
from magent.permissions.guards.places import is_within
from magent.permissions.verdict import Access
from magent.tools.kit.context import TurnContext


def personal_instructions(context: TurnContext, problems: list[Problem]) -> dict[str, str]:
    """The text of the file, and of each that it imports, by path."""
    own = f"{context.paths.config}/AGENTS.md"
    # Magent's own counts even when it is empty, which is how to send none.
    is_own = os.access(own, os.F_OK)
    borrows = context.settings.use_other_agents_files
    for path in [own] if is_own else other_agents.personal("instructions", borrows):
        if not os.access(path, os.F_OK):
            continue
        try:
            text = decode(read_definition(path)).strip()
        except (MagentError, OSError) as error:
            problems.append(Problem(path, reason(error)))
            continue
        if text:
            if not is_own:
                _announce(path, own, context)
            texts = {path: text} | _imports(path, text, context, problems)
            return {path: context.masker.text(text) for path, text in texts.items()}
    return {}


def _imports(path: str, text: str, context: TurnContext, problems: list[Problem]) -> dict[str, str]:
    if "@" not in text or not context.settings.use_other_agents_files:
        return {}
    # The file may be a link into a repository of dotfiles, with its imports beside it there.
    folders = (os.path.realpath(os.path.dirname(path)), os.path.dirname(os.path.realpath(path)))

    def may_show(target: str) -> bool:
        authority = replace(context.authority, approved_folder=os.path.dirname(target))
        # Magent's config folder may also be its private one, where every read asks.
        if is_within(target, str(context.paths.config)) and target.endswith(".md"):
            return authority.verdict(Access("read", target)).decision != "deny"
        return authority.may_show(target)

    importer = Importer(folders, os.path.dirname(path), may_show, problems)
    return {each.path: each.text for each in importer.follow(path, text)}


def _announce(path: str, own: str, context: TurnContext) -> None:
    """Once for each file, since it was written for another program, and perhaps another vendor."""
    if not storage.load(context.paths, path, "announced"):
        advice = f"To send others or none, write {own}, or set use_other_agents_files = false."
        context.user.show(Notice(printable(f"Sending your instructions in {path}. {advice}")))
        if context.thread.header.kind == "chat":  # elsewhere, nobody may have seen it
            storage.store(context.paths, path, "announced", b"yes")
