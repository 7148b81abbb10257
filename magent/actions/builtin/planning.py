"""/plan and /go-ahead."""

from msgspec.structs import replace

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.actions.steps import Ended
from magent.config.errors import MagentError
from magent.content.blocks import Text
from magent.content.events import MenusChanged, PlanProposed
from magent.definitions.files.org import load_prompt
from magent.runtime.mail.questions import SetOption
from magent.tools.plan import proposal


async def plan(invocation: Invocation) -> str:
    await _switch_to(invocation, proposal.AGENT)
    if invocation.argument:
        await _end_with_turn(invocation, proposal.AGENT, invocation.argument)
    if latest := _latest_plan(invocation):
        invocation.user.show(PlanProposed(latest))
    return "The plan agent has this chat. Say what to plan; it changes nothing until /go-ahead."


async def go_ahead(invocation: Invocation) -> None:
    """The plan is sent whole, since the model may have lost it to /clear or to compaction."""
    if not (approved := invocation.argument or _latest_plan(invocation)):
        raise MagentError("There is no plan here yet. Ask for one with /plan REQUEST.", "invalid")
    usual = invocation.venue.settings.default_agent
    builder = "build" if usual == proposal.AGENT else usual
    await _switch_to(invocation, builder)
    await _end_with_turn(invocation, builder, load_prompt("actions/go-ahead", plan=approved))


def _latest_plan(invocation: Invocation) -> str | None:
    return invocation.venue.runtime.store.note(invocation.session.id, proposal.NOTE, str)


async def _switch_to(invocation: Invocation, agent: str) -> None:
    await invocation.session.ask(SetOption("agent", agent))
    invocation.user.show(MenusChanged())


async def _end_with_turn(invocation: Invocation, agent: str, prompt: str) -> None:
    """An ordinary turn, with all of its agent's tools, where a Step would have to list them."""
    typed = invocation.request
    attachments = (block for block in typed.blocks if not isinstance(block, Text))
    request = replace(
        typed,
        blocks=(Text(prompt), *attachments),
        options=replace(typed.options, agent=agent),
        part_of=invocation.venue.id,
        metadata=typed.metadata | {"action": invocation.action.name},
    )
    invocation.claim(await invocation.session.submit(request).outcome)
    raise Ended


ACTIONS = (
    Action("plan", "Plan a change without making it", plan, "builtin", keeps_place=True),
    Action("go-ahead", "Approve the plan, and build it", go_ahead, "builtin", keeps_place=True),
)
