"""/clear: the model starts afresh, and the session keeps its transcript, grants and settings."""

from magent.content.blocks import Context
from magent.content.events import PlanChanged
from magent.content.messages import Summary, UserMessage
from magent.ledger.model import PLAN_NOTE
from magent.ledger.thread import Thread
from magent.runtime.queued_turn import QueuedTurn

_FRESH_START = "[The conversation starts here.]"


def clear(thread: Thread, queued: QueuedTurn) -> str:
    """A summary of nothing, so that all who follow a compaction also follow this."""
    thread.append(queued.turn, Summary(UserMessage((Context(_FRESH_START),))))
    thread.set_in_context(queued.turn, True)
    if thread.note(PLAN_NOTE, list[object]):
        thread.set_note(PLAN_NOTE, ())
        queued.user.show(PlanChanged(()))
    return "The model no longer sees the conversation above."
