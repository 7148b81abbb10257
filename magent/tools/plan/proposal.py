"""The plan that the plan agent ends its turn with, which waits for the user's word."""

import re

from magent.content.events import PlanProposed
from magent.tools.kit.context import TurnContext

AGENT = "plan"
NOTE = "proposed-plan"
AWAITS = "plan-awaits"  # a note: whether no other agent has had a turn since the plan
_GO_AHEAD = r"(?i)((ok|okay|yes|please|looks good)[,.! ]+)*go[ -]ahead(,? please)?[.!]*"
_STEP_OR_HEADING = r"(?m)^(?:#{1,6}|\d+[.)]|[-*]) +\S"


def propose(context: TurnContext, agent: str, answer: str) -> None:
    """An answer with no steps is a remark about the plan, unless /plan asked for it."""
    turn = context.turn
    if agent != AGENT or context.thread.header.kind != "chat" or not turn.in_context:
        return
    if turn.metadata.get("action") == "plan" or re.search(_STEP_OR_HEADING, answer):
        context.thread.set_note(NOTE, answer, False)
        context.thread.set_note(AWAITS, True)
        context.user.show(PlanProposed(answer))


def stop_waiting(context: TurnContext, agent: str) -> None:
    """Once another agent has the chat, "go ahead" is said to it."""
    if agent != AGENT and context.turn.in_context and context.thread.note(AWAITS, bool):
        context.thread.set_note(AWAITS, False)


def says_go_ahead(text: str) -> bool:
    """Only the bare words count. With any more, they may be a condition or a question."""
    return bool(re.fullmatch(_GO_AHEAD, text.strip()))
