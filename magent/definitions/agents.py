"""The agents that a session can use."""

from typing import Any, Literal

from msgspec import Struct

from magent.config.errors import SettingsError
from magent.config.paths import Paths
from magent.config.permissions import Rules
from magent.config.scope import Scope
from magent.definitions.org import load_prompt
from magent.ledger.model import Options


class Agent(Struct, frozen=True):
    name: str
    description: str = ""
    mode: Literal["primary", "subagent", "all"] = "all"
    hidden: bool = False
    prompt: str = ""
    permissions: Rules = {}  # laid over the default table
    options: Options = Options()
    temperature: float | None = None
    top_p: float | None = None
    request_options: dict[str, Any] = {}  # merged into each request's body
    steps: int | None = None  # the most requests in one turn


def agents(scope: Scope, paths: Paths) -> dict[str, Agent]:
    read_only: Rules = {"edit": "deny", "write": "deny", "bash": "ask"}
    built_in = (
        Agent("build", "Reads, edits and runs", "primary"),
        Agent("plan", "Plans a change", "primary", False, load_prompt("agents/plan"), read_only),
    )
    return {agent.name: agent for agent in built_in}


def find_agent(name: str, scope: Scope, paths: Paths) -> Agent:
    known = agents(scope, paths)
    if name not in known:
        raise SettingsError(f"There is no agent {name!r}. Choose from: {', '.join(known)}.")
    return known[name]
