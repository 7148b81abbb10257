"""/compact, /usage and /model."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.content.events import MenusChanged
from magent.providers.choice import NO_MODEL
from magent.runtime.mail.questions import ListMenus, ReportUsage, SetOption
from magent.runtime.mail.requests import Compact


async def compact(invocation: Invocation) -> None:
    await invocation.end_with(Compact(invocation.argument))


async def usage(invocation: Invocation) -> str:
    return await invocation.session.ask(ReportUsage())


async def model(invocation: Invocation) -> str:
    if invocation.argument:
        await invocation.session.ask(SetOption("model", invocation.argument))
        invocation.user.show(MenusChanged())
    menu = next((m for m in await invocation.session.ask(ListMenus()) if m.id == "model"), None)
    if not menu:
        return NO_MODEL
    if invocation.argument:
        return f"This session now uses `{menu.current}`."
    return "\n".join(
        f"- `{each.value}`{' (in use)' if each.value == menu.current else ''}"
        for each in menu.choices
    )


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
