"""The `[hooks]` table of config.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

HookPoint = Literal["before_tool", "after_edit", "end_of_turn"]


class Hook(Struct, frozen=True, forbid_unknown_fields=True):
    command: str
    tools: tuple[str, ...] = ()  # names or permission keys; none means any
    files: tuple[str, ...] = ()  # patterns, as in `[permissions]`; none means any
    timeout: Annotated[float, Meta(gt=0)] = 120


class Hooks(Struct, frozen=True, forbid_unknown_fields=True):
    before_tool: tuple[Hook, ...] = ()
    after_edit: tuple[Hook, ...] = ()
    end_of_turn: tuple[Hook, ...] = ()
    max_retries: Annotated[int, Meta(ge=0)] = 3
