"""The choices that a user can make for a session."""

from msgspec import Struct

from magent.config.errors import MagentError
from magent.definitions.agents import agents
from magent.ledger.model import Options
from magent.runtime.state import SessionState


class Choice(Struct, frozen=True):
    value: str
    name: str
    description: str | None = None


class Menu(Struct, frozen=True):
    id: str
    name: str
    category: str | None
    current: str
    choices: tuple[Choice, ...]


def menus(state: SessionState) -> list[Menu]:
    chosen = state.thread.header.options
    visible = tuple(
        Choice(agent.name, agent.name, agent.description)
        for agent in agents(state.scope, state.runtime.paths).values()
        if agent.mode != "subagent" and not agent.hidden
    )
    return [Menu("agent", "Agent", "mode", chosen.agent or state.settings.default_agent, visible)]


def choose(state: SessionState, menu_id: str, value: str) -> None:
    menu = next((menu for menu in menus(state) if menu.id == menu_id), None)
    if not menu:
        raise MagentError(f"There is no option {menu_id!r}.", "invalid")
    if value not in (values := [choice.value for choice in menu.choices]):
        raise MagentError(f"{menu.name} is one of {', '.join(values)}, not {value!r}.", "invalid")
    state.thread.choose(Options(agent=value))
