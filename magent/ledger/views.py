"""What each reader of a thread gets to see."""

from collections.abc import Iterator
from itertools import takewhile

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
    ToolUse,
    UserMessage,
)
from magent.ledger.history import History, HistoryCache
from magent.ledger.model import (
    ITEM_MOVES,
    KEPT_PROMPT,
    PLAN_NOTE,
    TURN_MOVES,
    Item,
    JournalEntry,
    Turn,
)
from magent.ledger.thread import Thread


def history_view(thread: Thread, current: Turn) -> History:
    """What the model is sent in the turn `current`."""
    cache = _settle(thread, current)
    if cache.running_turn != current.id:
        cache.running = cache.settled.copy()
        cache.running_turn, cache.running_items = current.id, 0
        for turn in filter(_is_remembered, thread.turns[cache.settled_turns : current.id - 1]):
            cache.running.add_turn(turn)
    new = current.items[cache.running_items :]
    final = list(takewhile(lambda item: item.status not in ITEM_MOVES, new))
    cache.running.add_items(final)
    cache.running_items += len(final)
    history = cache.running.copy()
    history.add_items(new[len(final) :])
    return history


def _settle(thread: Thread, current: Turn) -> HistoryCache:
    """The cache, with every turn in it that has ended, up to the first that has not."""
    if thread.history_cache.settled_turns >= current.id:
        thread.history_cache = HistoryCache()
    cache = thread.history_cache
    for turn in thread.turns[cache.settled_turns : current.id - 1]:
        if turn.status in TURN_MOVES:
            break
        if _is_remembered(turn):
            cache.settled.add_turn(turn)
        cache.settled_turns, cache.running_turn = turn.id, 0
    return cache


def audit_view(thread: Thread, journal: list[JournalEntry]) -> dict[str, object]:
    """All of it, and the journal's tail up to the thread's `last_event_seq`."""
    return {"thread": thread.header, "turns": thread.turns, "journal": journal}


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
    if _last_turn_planned(thread) and (plan := thread.note(PLAN_NOTE, tuple[PlanStep, ...])):
        yield PlanChanged(plan)


def _last_turn_planned(thread: Thread) -> bool:
    """A plan is drawn at the end, where one from an earlier turn would pass for current."""
    begun = (t for t in reversed(thread.turns) if t.in_context and t.status != "queued")
    if not (turn := next(begun, None)) or turn.undone:
        return False
    uses = (item.body for item in turn.items if item.status == "completed")
    return any(isinstance(use, ToolUse) and use.call.name == "update_plan" for use in uses)


def _is_remembered(turn: Turn) -> bool:
    if turn.undone:
        return False
    if turn.status == "failed":
        return turn.in_context and (turn.has_effects or turn.metadata.get(KEPT_PROMPT, False))
    return turn.in_context and turn.status in ("completed", "interrupted")
