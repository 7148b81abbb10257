"""Sessions that hold one invocation each, and outlast it."""

import functools
from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from magent.actions.action import ActionCall
from magent.actions.lifecycle import occupying, perform
from magent.actions.registry import Registry
from magent.config.scope import Scope
from magent.content import events
from magent.content.events import Event, Outcome
from magent.content.messages import LocalReply, UserMessage
from magent.ledger.model import Header, Options, Turn
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from magent.runtime.jobs.hosting import open_child, outcome_of
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.session.state import SessionState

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


def watched(registry: Registry, show: Callable[[Event], None]) -> Callable[[Event], None]:
    """`show` for an isolated session: its viewers hear of each change that is stored."""

    def forward(event: Event) -> None:
        if isinstance(event, _RELAYED):
            show(event)
        if not isinstance(event, _STREAMED):
            registry.on_activity()

    return forward


async def run_alone(registry: Registry, call: ActionCall, session: SessionHandle) -> Outcome:
    """Carry out `call` in `session`, which was made for it."""
    return await outcome_of(
        session.invoke(call.action.name, functools.partial(_recorded, registry, call))
    )


async def _recorded(registry: Registry, call: ActionCall, state: SessionState, id: str) -> Outcome:
    run, outcome, thread = ActionRecord(call.action.name), Outcome("interrupted"), state.thread
    thread.set_note(NOTE, run)
    thread.end_turn(_started(thread, call), Outcome("completed"))  # lists skip an empty session
    registry.on_activity()
    try:
        with occupying(state, call.action):
            outcome = await perform(registry, call, state, id)
    finally:
        thread.set_note(NOTE, replace(run, status=status_of(outcome), result=outcome.text))
        registry.on_activity()
    return outcome


async def run_beside(registry: Registry, call: ActionCall, parent: SessionState) -> Outcome:
    """Run isolated, in sight of the parent's client. The parent keeps only a pointer."""
    thread = new_thread(parent.runtime.store, call, parent.scope, parent.thread.header)
    show, outcome = watched(registry, parent.link.show), Outcome("interrupted")
    try:
        async with open_child(parent, thread, call.action.name, show) as session:
            outcome = await run_alone(registry, call, session)
    finally:
        point_to(thread, call, outcome, parent)
    return outcome


def point_to(isolated: Thread, call: ActionCall, outcome: Outcome, parent: SessionState) -> None:
    text = f"{isolated.header.title}: {status_of(outcome)}, in the Action session {isolated.id}."
    turn = _started(parent.thread, call)
    parent.thread.end_turn(turn, Outcome("completed"), [LocalReply(text)])
    parent.link.show(events.Notice(text))


def _started(thread: Thread, call: ActionCall) -> Turn:
    turn = thread.queue_turn(UserMessage(call.request.blocks), False, {"action": call.action.name})
    thread.start_turn(turn)
    return turn
