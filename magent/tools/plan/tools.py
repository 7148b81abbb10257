"""The plan that the user sees beside the conversation."""

from typing import Annotated

from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.events import PlanChanged, PlanStep
from magent.content.text import one_line, printable
from magent.content.tools import ToolResult
from magent.ledger.model import PLAN_NOTE
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool

_STEP_WIDTH = 300


class UpdatePlan(Arguments, frozen=True):
    plan: Annotated[tuple[PlanStep, ...], Meta(max_length=100)]


@tool("update_plan", "think", "local")
async def update_plan(args: UpdatePlan, call: Call) -> ToolResult:
    """Show the user your whole plan for a task of several steps. Update it as you go."""
    steps = tuple(PlanStep(printable(one_line(s.step, _STEP_WIDTH)), s.status) for s in args.plan)
    if not all(step.step for step in steps):
        raise MagentError("Each step needs some text.", "invalid_arguments")
    call.context.thread.set_note(PLAN_NOTE, steps)
    call.context.user.show(PlanChanged(steps))
    done = sum(step.status == "completed" for step in steps)
    return ToolResult(f"Plan updated: {done} of {len(steps)} steps are done.")


TOOLS = (update_plan,)
