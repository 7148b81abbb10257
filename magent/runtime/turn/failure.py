"""What a turn's failure means for its place in later requests."""

from magent.config.errors import explain
from magent.content.events import Outcome
from magent.ledger.model import KEPT_PROMPT, Turn

_CAUSED_BY_THE_PROMPT = ("overflow", "image-refused", "unknown_skill", "missing_tool", "internal")
_LEFT_OUT = "This prompt is left out of later requests"


def fail_turn(turn: Turn, error: Exception) -> Outcome:
    """A prompt stays, so that "try again" means it, unless it would make every later turn fail."""
    failure = explain(error)
    if failure.code == "refusal":  # as ACP requires, whatever the turn did before
        turn.in_context = False
        return Outcome("failed", f"{failure}\n{_LEFT_OUT}.", failure.code, "refusal")
    if turn.in_context and not turn.has_effects:
        if failure.blames_prompt or failure.code in _CAUSED_BY_THE_PROMPT:
            return Outcome(
                "failed", f"{failure}\n{_LEFT_OUT}, as it may be the cause.", failure.code
            )
        turn.metadata[KEPT_PROMPT] = True
    return Outcome("failed", str(failure), failure.code)
