"""The plan that the plan agent ends its turn with, which waits for the user's word."""

import re

from magent.content.events import PlanProposed
from magent.tools.kit.context import TurnContext

AGENT = "plan"
NOTE = "proposed-plan"
_STEP_OR_HEADING = re.compile(r"^(?:#{1,6}|\d+[.)]|[-*]) +\S", re.M)


def propose(context: TurnContext, agent: str, answer: str) -> None:
    """An answer with no steps is a remark about the plan, unless /plan asked for it."""
    turn = context.turn
    if agent != AGENT or context.thread.header.kind != "chat" or not turn.in_context:
        return
    if turn.metadata.get("action") == "plan" or _STEP_OR_HEADING.search(answer):
        context.thread.set_note(NOTE, answer, False)
        context.user.show(PlanProposed(answer))
