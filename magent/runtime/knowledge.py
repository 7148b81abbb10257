"""A session's skills and capabilities."""

from magent.definitions.skills.library import Library, open_library
from magent.definitions.skills.skill import is_skill_name
from magent.runtime.session.state import SessionState


def library_of(state: SessionState) -> Library:
    return open_library(state.scope, state.runtime.paths, state.settings, state.origin)


def skill_called(text: str) -> str | None:
    """The name in a prompt that starts with `/$name`."""
    words = text.split(maxsplit=1)
    name = words[0].removeprefix("/$") if words and words[0].startswith("/$") else ""
    return name if is_skill_name(name) else None
