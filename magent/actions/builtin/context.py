"""/skills, /context and /clear, which show or drop what the model knows without calling it."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.content.events import MenusChanged
from magent.definitions.listings import list_skills
from magent.definitions.skills.library import open_library
from magent.runtime.mail.requests import Clear, ShowContext


async def show_skills(invocation: Invocation) -> str:
    venue, scope = invocation.venue, invocation.session.scope
    listing = list_skills(
        open_library(scope, venue.runtime.paths, venue.settings, venue.user.origin)
    )
    venue.user.show(MenusChanged())
    rows = [f"- `/${row.name}` ({row.source}): {row.description}" for row in listing.rows]
    return "\n\n".join(("\n".join(rows), *listing.notes))


async def show_context(invocation: Invocation) -> None:
    await invocation.end_with(ShowContext(invocation.argument))


async def clear(invocation: Invocation) -> None:
    if invocation.argument:
        raise MagentError("Say /clear alone, and then send your prompt.", "invalid")
    await invocation.end_with(Clear())


ACTIONS = (
    Action("clear", "Start afresh, without the conversation", clear, "core", keeps_place=True),
    Action("skills", "List the skills", show_skills, "core"),
    Action(
        "context",
        "Show each layer of the prompt, and its size",
        show_context,
        "core",
        keeps_place=True,
    ),
)
