"""/compact, /usage and /model."""

import functools

from magent.actions.invocation import Invocation
from magent.actions.registry import Action
from magent.content.events import MenusChanged
from magent.providers.choice import NO_MODEL
from magent.runtime.session.menus import choose, menus


async def compact(invocation: Invocation) -> None:
    from magent.runtime.model.compaction import compact_all

    await invocation.exclusively(functools.partial(compact_all, instruction=invocation.argument))


async def usage(invocation: Invocation) -> str:
    from magent.runtime.model.usage_report import usage_report

    return usage_report(invocation.state)


async def model(invocation: Invocation) -> str:
    state = invocation.state
    if name := invocation.argument:
        choose(state, "model", name)
        state.link.show(MenusChanged())
        return f"This session now uses `{name}`."
    for menu in menus(state):
        if menu.id == "model":
            return "\n".join(
                f"- `{each.value}`{' (in use)' if each.value == menu.current else ''}"
                for each in menu.choices
            )
    return NO_MODEL


ACTIONS = (
    Action(
        "compact",
        "Replace the conversation so far with a summary",
        compact,
        "core",
        keeps_place=True,
    ),
    Action(
        "usage", "Show this session's tokens, cache hits and cost", usage, "core", keeps_place=True
    ),
    Action(
        "model", "List the models, or switch to any PROVIDER/MODEL", model, "core", keeps_place=True
    ),
)
