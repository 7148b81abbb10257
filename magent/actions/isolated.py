"""Sessions that hold one invocation each, and outlast it."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from magent.actions.action import ActionCall
from magent.actions.lifecycle import perform
from magent.actions.running import RunningActions
from magent.actions.venue import Venue
from magent.config.scope import Scope
from magent.content import events
from magent.content.events import Event, Outcome
from magent.ledger.model import Header, Options
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from magent.runtime.mail.questions import Occupy

Status = Literal["running", "completed", "failed", "cancelled"]
NOTE = "action"

_STREAMED = events.TextDelta | events.ReasoningDelta | events.ToolOutput
_RELAYED = _STREAMED | events.Notice | events.ToolChanged | events.PlanChanged


class ActionRecord(Struct, frozen=True):
    """What an isolated session keeps about its invocation."""

    action: str
    status: Status = "running"
    result: str = ""


def status_of(outcome: Outcome) -> Status:
    return outcome.status if outcome.status in ("completed", "failed") else "cancelled"


def new_thread(store: Store, call: ActionCall, scope: Scope, parent: Header | None) -> Thread:
    """With no conversation to use, the current policy starts one, which a chat can resume."""
    header = new_header(
        scope,
        kind="action" if call.action.policy == "isolated" else "chat",
        title=call.action.title or call.action.name,
        parent_id=parent.id if parent else None,
        options=parent.options if parent else Options(),
    )
    return Thread(store, header)


def watched(running: RunningActions, show: Callable[[Event], None]) -> Callable[[Event], None]:
    """`show` for an isolated session: its viewers hear of each change that is stored."""

    def forward(event: Event) -> None:
        if isinstance(event, _RELAYED):
            show(event)
        if not isinstance(event, _STREAMED):
            running.on_activity()

    return forward


def pointer_to(isolated: Header, outcome: Outcome) -> str:
    """All that a chat keeps of an Action that ran beside it."""
    return f"{isolated.title}: {status_of(outcome)}, in the Action session {isolated.id}."


async def perform_recorded(call: ActionCall, venue: Venue, running: RunningActions) -> Outcome:
    """Carry out `call` in a session that was made for it."""
    record, outcome = ActionRecord(call.action.name), Outcome("interrupted")
    venue.log.set_note(NOTE, record)
    venue.log.add_exchange(call.request.blocks)  # lists skip an empty session
    running.on_activity()
    try:
        await venue.session.ask(Occupy(venue.id, call.action.name))
        outcome = await perform(call, venue, running)
    finally:
        venue.log.set_note(NOTE, replace(record, status=status_of(outcome), result=outcome.text))
        running.on_activity()
    return outcome
