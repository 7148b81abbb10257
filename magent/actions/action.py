"""What an Action is, and one call of it."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from msgspec import Struct

from magent.content.blocks import Block, Text
from magent.runtime.mail.requests import TurnRequest

Layer = Literal["builtin", "package", "user", "project", "core"]  # a later one wins
Exposure = Literal["slash", "interactive"]
Policy = Literal["current", "isolated"]
NAME = r"[A-Za-z0-9_-]+"


class Action(Struct, frozen=True):
    name: str
    description: str
    workflow: Callable[[Any], Awaitable[str | None]]  # it is given an Invocation
    layer: Layer = "package"
    root: str | None = None  # the project that it belongs to
    title: str = ""
    exposure: tuple[Exposure, ...] = ("slash",)
    policy: Policy = "current"
    modes: tuple[Any, ...] | None = None  # for M-x, such as ("major", "magit-mode")
    requires: tuple[str, ...] = ()  # Emacs features
    optional: bool = False  # whether `magent-action-enabled-builtins` can turn it off
    keeps_place: bool = False  # it queues a turn at once, and no later prompt may overtake that


class ActionCall(Struct, frozen=True):
    action: Action
    argument: str
    request: TurnRequest  # what the user sent
    handle: str  # what the client calls this run
    typed: bool = True  # as a slash command, not asked for by Elisp
    interactive: bool = False  # from M-x
    options: dict[str, Any] = {}  # from `magent-action-run`
    directory: str | None = None  # where the user was; None for the session's folder
    observer: Callable[[dict[str, str]], None] = lambda event: None  # hears of Steps and progress

    @property
    def attachments(self) -> list[Block]:
        """All that the user sent but the command itself."""
        return [block for block in self.request.blocks if not isinstance(block, Text)]
