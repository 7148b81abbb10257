"""Thread, turn and item, and the moves that each may make."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from magent.config.scope import Scope
from magent.config.settings import Effort
from magent.content.events import ItemStatus
from magent.content.messages import ItemBody, Summary, ToolUse

ThreadStatus = Literal["idle", "active", "system-error"]
TurnStatus = Literal["queued", "in-progress", "completed", "failed", "interrupted", "dropped"]
Thinking = Literal["auto", "enabled", "disabled"]
S = TypeVar("S")
# In a failed turn's metadata: its prompt was not the cause, so later requests still hold it.
KEPT_PROMPT = "kept_prompt"
PLAN_NOTE = "plan"  # the steps that the model last showed

# A terminal state has no row, which is what makes the first one final.
TURN_MOVES: dict[TurnStatus, set[TurnStatus]] = {
    "queued": {"in-progress", "dropped", "failed"},
    "in-progress": {"completed", "failed", "interrupted"},
}
ITEM_MOVES: dict[ItemStatus, set[ItemStatus]] = {
    "pending": {"pending", "in-progress", "completed", "failed", "cancelled"},
    "in-progress": {"in-progress", "completed", "failed", "cancelled"},
}


def may_move(moves: Mapping[S, set[S]], current: S, target: S) -> bool:
    """False once `current` is terminal: a late result is ignored. Any other bad move is a bug."""
    if current not in moves:
        return False
    if target not in moves[current]:
        raise ValueError(f"cannot go from {current} to {target}")
    return True


class Options(Struct, frozen=True, omit_defaults=True):
    """What the user chose for a session, or a Step for one turn. None means no choice."""

    agent: str | None = None
    model: str | None = None
    effort: Effort | None = None
    thinking: Thinking | None = None
    capabilities: bool | None = None
    temperature: float | None = None
    top_p: float | None = None

    def over(self, base: "Options") -> "Options":
        pairs = zip(astuple(self), astuple(base), strict=True)
        return Options(*[fallback if chosen is None else chosen for chosen, fallback in pairs])


class Item(Struct):
    id: int
    turn_id: int
    status: ItemStatus
    body: ItemBody


class Turn(Struct):
    id: int
    status: TurnStatus
    created_at: float
    in_context: bool = True  # whether later turns send it to the model
    metadata: dict[str, Any] = {}
    items: list[Item] = []
    undone: int = 0  # 0 while it stands; else the journal's position when it was taken back

    @property
    def has_effects(self) -> bool:
        """Whether a tool or a compaction ran in it, which later turns need to know of."""
        return any(isinstance(item.body, Summary | ToolUse) for item in self.items)


class Header(Struct):
    """A thread's own row: all that a list of sessions needs."""

    id: str
    scope: Scope
    created_at: float
    updated_at: float
    kind: Literal["chat", "child", "action"] = "chat"
    parent_id: str | None = None
    title: str = ""
    status: ThreadStatus = "idle"
    options: Options = Options()
    last_event_seq: int = 0


class JournalEntry(Struct, frozen=True):
    seq: int
    type: str
    turn_id: int | None
    item_id: int | None
    created_at: float


class Changes(Struct):
    """What one transaction must write."""

    turns: dict[int, Turn] = {}
    items: dict[int, Item] = {}
    notes: dict[str, bytes] = {}
    journal: list[JournalEntry] = []
