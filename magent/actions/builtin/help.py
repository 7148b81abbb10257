"""/help."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.permissions.trust import why_it_ended


async def list_commands(invocation: Invocation) -> str:
    await invocation.venue.refresh_registry()
    actions = invocation.venue.registry.visible(invocation.session.scope).values()
    listed = "\n".join(f"- `/{action.name}`: {action.description}" for action in actions)
    missing = why_it_ended(invocation.session.scope, invocation.venue.runtime.paths)
    return f"{listed}\n\n`/$NAME` uses a skill for one prompt.\n\n{missing}".rstrip()


ACTIONS = (Action("help", "List the slash commands", list_commands, "core"),)
