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
    if name := invocation.argument:
        await invocation.session.ask(SetOption("model", name))
        invocation.user.show(MenusChanged())
        return f"This session now uses `{name}`."
    for menu in await invocation.session.ask(ListMenus()):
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
