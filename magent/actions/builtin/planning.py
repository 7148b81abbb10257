"""/plan and /go-ahead."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.content.blocks import Text
from magent.content.events import MenusChanged, PlanProposed
from magent.definitions.files.org import load_prompt
from magent.runtime.mail.questions import SetOption
from magent.tools.plan import proposal


async def plan(invocation: Invocation) -> str:
    await _switch_to(invocation, proposal.AGENT)
    if invocation.argument:
        await invocation.end_with_prompt(Text(invocation.argument), agent=proposal.AGENT)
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
    prompt = load_prompt("actions/go-ahead", plan=approved)
    await invocation.end_with_prompt(Text(prompt), agent=builder)


def _latest_plan(invocation: Invocation) -> str | None:
    return invocation.venue.runtime.store.note(invocation.session.id, proposal.NOTE, str)


async def _switch_to(invocation: Invocation, agent: str) -> None:
    await invocation.session.ask(SetOption("agent", agent))
    invocation.user.show(MenusChanged())


ACTIONS = (
    Action("plan", "Plan a change without making it", plan, "builtin", keeps_place=True),
    Action("go-ahead", "Approve the plan, and build it", go_ahead, "builtin", keeps_place=True),
)
