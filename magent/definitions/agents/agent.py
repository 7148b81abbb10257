"""What an agent is."""

import os
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from magent.config.permissions import ASK_UNLESS_LOOKING, Rules
from magent.definitions.files.org import load_prompt
from magent.ledger.model import Options

Mode = Literal["primary", "subagent", "all"]

LOOK_ONLY: Rules = {
    "read": "allow",
    "grep": "allow",
    "glob": "allow",
    "bash": ASK_UNLESS_LOOKING,
    "*": "deny",
}
PLANS = ".magent/plan/*.md"
PLAN_ONLY: Rules = {
    **LOOK_ONLY,
    "edit": {PLANS: "allow", "*": "deny"},
    "write": {PLANS: "allow", "*": "deny"},
    "emacs_eval_live": "deny",
    "agent": "allow",
    "update_plan": "allow",
    "ask_user": "allow",
    "web_search": "allow",
    "*": "ask",
}


class Agent(Struct, frozen=True):
    name: str
    description: str = ""
    mode: Mode = "all"
    hidden: bool = False
    prompt: str = ""
    permissions: Rules = {}  # laid over the default table
    restrictions: tuple[Rules, ...] = ()  # each can only make a decision stricter
    options: Options = Options()
    request_options: dict[str, Any] = {}  # merged into each request's body
    steps: int | None = None  # the most requests in one turn
    disabled: bool = False
    path: str | None = None  # None if built in
    source: bytes = b""
    warnings: tuple[str, ...] = ()

    def tightened_by(self, other: "Agent") -> "Agent":
        """With the rules of `other` as further limits, and nothing else of it."""
        limits = (*self.restrictions, other.permissions, *other.restrictions)
        return replace(self, restrictions=limits)

    def system_alone(self) -> str:
        """Its system message outside a turn, where it has no tools and no project."""
        return f"{self.prompt}\n\n{load_prompt('trust')}"


def name_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".md")
