"""The one registry of Actions, by layer and scope."""

import re
from collections.abc import Awaitable, Callable
from typing import Literal, get_args

from msgspec import Struct

from magent.actions import builtin
from magent.actions.invocation import Invocation
from magent.config.discovery import import_all
from magent.config.scope import Scope

Layer = Literal["builtin", "package", "user", "project", "core"]  # a later one wins
_SLASH = re.compile(r"\s*/([\w-]+)(?:\s+(.*))?", re.S)


class Action(Struct, frozen=True):
    name: str
    description: str
    workflow: Callable[[Invocation], Awaitable[str | None]]
    layer: Layer = "package"
    root: str | None = None  # the project that it belongs to


class Registry:
    def __init__(self) -> None:
        self._slots: dict[tuple[str, Layer, str | None], Action] = {}
        for module in import_all(builtin):
            for action in module.ACTIONS:
                self.register(action)

    def register(self, action: Action) -> None:
        self._slots[action.name, action.layer, action.root] = action

    def visible(self, scope: Scope) -> dict[str, Action]:
        """The effective definition of each name in `scope`."""
        actions = [action for action in self._slots.values() if action.root in (None, scope.root)]
        actions.sort(key=lambda action: (action.name, get_args(Layer).index(action.layer)))
        return {action.name: action for action in actions}

    def parse(self, text: str, scope: Scope) -> tuple[Action, str] | None:
        """The Action that `text` calls, and its argument. Unknown slash input calls none."""
        if (match := _SLASH.fullmatch(text)) and (action := self.visible(scope).get(match[1])):
            return action, (match[2] or "").strip()
        return None
