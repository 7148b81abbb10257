"""What each reader of a thread gets to see."""

from collections.abc import Iterator

from magent.content.events import (
    Event,
    Notice,
    PlanChanged,
    PlanStep,
    ReasoningDelta,
    TextDelta,
    ToolChanged,
    UserSaid,
)
from magent.content.messages import (
    AssistantMessage,
    LocalReply,
    Message,
    Note,
    ToolUse,
    UserMessage,
)
from magent.ledger.history import History
from magent.ledger.history import Placed as Placed
from magent.ledger.model import KEPT_PROMPT, TURN_MOVES, Item, JournalEntry, Turn
from magent.ledger.thread import Thread


def provider_view(thread: Thread, current: Turn) -> list[Message]:
    """The history to send for `current`: every call has one result, and nothing is empty."""
    return [message for _, message in compaction_view(thread, current)]


def compaction_view(thread: Thread, current: Turn) -> list[Placed]:
    """The provider view with item ids, by which a Summary names what it keeps."""
    return _history(thread, current).messages


def notes_in_view(thread: Thread, current: Turn) -> dict[str, Note]:
    """The latest note of each key that the model can still read."""
    return {note.key: note for _, note in _history(thread, current).notes}


def _history(thread: Thread, current: Turn) -> History:
    settled, history = thread.settled_view
    if settled >= current.id:
        settled, history = 0, History()
    while settled + 1 < current.id and thread.turns[settled].status not in TURN_MOVES:
        if _is_remembered(thread.turns[settled]):
            history.extend(thread.turns[settled])
        settled += 1
    thread.settled_view, history = (settled, history), history.copy()
    for turn in thread.turns[settled : current.id]:
        if turn is current or _is_remembered(turn):
            history.extend(turn)
    return history


def ledger_view(thread: Thread) -> dict[str, object]:
    """The whole snapshot."""
    return {"thread": thread.header, "turns": thread.turns}


def audit_view(thread: Thread, journal: list[JournalEntry]) -> dict[str, object]:
    """The snapshot, and the journal's tail up to the thread's `last_event_seq`."""
    return ledger_view(thread) | {"journal": journal}


def transcript_view(thread: Thread) -> list[Item]:
    """What people said and what tools did, without Workflow bookkeeping."""
    return [
        item
        for turn in thread.turns
        for item in turn.items
        if isinstance(item.body, UserMessage | AssistantMessage | LocalReply)
        or (isinstance(item.body, ToolUse) and item.body.result)
    ]


def replay(thread: Thread, limit: int | None = None) -> list[Event]:
    """The events that redraw the thread for a client that has just arrived, or the last `limit`."""
    events = list(_as_events(thread))
    if limit is None or len(events) <= limit:
        return events
    # A call that has not ended will be updated, so the client must know of it.
    unfinished = [e for e in events[:-limit] if isinstance(e, ToolChanged) and not e.use.result]
    skipped = len(events) - limit - len(unfinished)
    notice = Notice(
        f"{skipped:,} earlier messages and calls are not drawn. An export has them all."
    )
    return [*([notice] if skipped else []), *unfinished, *events[-limit:]]


def _as_events(thread: Thread) -> Iterator[Event]:
    for turn in thread.turns:
        if turn.metadata.get("hidden"):
            continue
        for item in turn.items:
            match body := item.body:
                case UserMessage():
                    yield UserSaid(body)
                case AssistantMessage():
                    if body.reasoning:
                        yield ReasoningDelta(f"item-{item.id}", body.reasoning)
                    if said := "\n\n".join(filter(None, (body.commentary, body.text))):
                        yield TextDelta(f"item-{item.id}", said)
                case LocalReply():
                    yield TextDelta(f"item-{item.id}", body.text)
                case ToolUse():
                    yield ToolChanged(body, item.status, is_new=True)
        if turn.status == "failed":
            yield Notice(turn.metadata["error"])
    if plan := thread.note("plan", tuple[PlanStep, ...]):
        yield PlanChanged(plan)


def _is_remembered(turn: Turn) -> bool:
    if turn.undone:
        return False
    if turn.status == "failed":
        return turn.in_context and (turn.has_effects or turn.metadata.get(KEPT_PROMPT, False))
    return turn.in_context and turn.status in ("completed", "interrupted")
