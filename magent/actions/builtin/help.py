"""/help."""

from magent.actions.invocation import Invocation
from magent.actions.registry import Action


async def list_commands(invocation: Invocation) -> str:
    registry, state = invocation.registry, invocation.state
    await registry.refresh(state.scope, state.runtime.paths, state.link.editor)
    actions = registry.visible(state.scope).values()
    listed = "\n".join(f"- `/{action.name}`: {action.description}" for action in actions)
    return f"{listed}\n\n`/$NAME` uses a skill for one prompt."


ACTIONS = (Action("help", "List the slash commands", list_commands, "core"),)
