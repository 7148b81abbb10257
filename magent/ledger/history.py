"""The messages that a model is sent, built up from a thread's items."""

from collections.abc import Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from magent.content.blocks import Context
from magent.content.messages import (
    AssistantMessage,
    Clearing,
    Message,
    Note,
    Summary,
    ToolUse,
    UserMessage,
)
from magent.content.notes import carrying, notes_part, without_forgeries
from magent.ledger.model import Item, Turn

_INTERRUPTION = UserMessage((Context("[The turn above was interrupted before it finished.]"),))
_NOTHING = UserMessage(())

# A message, with the id of the item that holds it. The interruption mark has its turn's last id.
Placed = tuple[int, Message]


class History(Struct):
    messages: list[Placed] = []
    notes: list[tuple[int, Note]] = []  # each with the id of the message that carries it
    summary_id: int = 0  # of the summary that it begins with, if any

    def copy(self) -> "History":
        return History(self.messages.copy(), self.notes.copy(), self.summary_id)

    def latest_notes(self) -> dict[str, Note]:
        return {note.key: note for _, note in self.notes}

    def add_turn(self, turn: Turn) -> None:
        self.add_items(turn.items)
        if turn.status == "interrupted":
            self.messages.append((turn.items[-1].id, _INTERRUPTION))

    def add_items(self, items: Iterable[Item]) -> None:
        for item in items:
            match body := item.body:
                case UserMessage() | ToolUse():
                    self.messages.append((item.id, without_forgeries(body)))
                case AssistantMessage() if _says_something(body):
                    self.messages.append((item.id, body))
                case Note():
                    self._add_note(item.id, body)
                case Clearing():
                    self._clear(body)
                case Summary():
                    self._summarise(item.id, body)

    def _add_note(self, own_id: int, note: Note) -> None:
        id, last = self.messages[-1]
        if isinstance(last, AssistantMessage):
            id, last = own_id, _NOTHING
        else:
            self.messages.pop()
        self.messages.append((id, carrying(last, note)))
        self.notes.append((id, note))

    def _clear(self, clearing: Clearing) -> None:
        """A result's notes stay. The provider's latest count of the history is lowered to match."""
        is_counted = False
        for index in reversed(range(len(self.messages))):
            match self.messages[index]:
                case id, ToolUse(result=result) as use if result and id in clearing.stubs:
                    text = clearing.stubs[id] + notes_part(result.text)
                    result = replace(result, text=text, images=())
                    self.messages[index] = id, replace(use, result=result)
                case id, AssistantMessage(usage=usage) as reply if not is_counted:
                    if usage and usage.input:
                        usage = replace(usage, input=max(usage.input - clearing.tokens, 1))
                        self.messages[index], is_counted = (id, replace(reply, usage=usage)), True

    def _summarise(self, id: int, summary: Summary) -> None:
        kept = set(summary.kept)
        recent = (placed for placed in self.messages if placed[0] in kept)
        self.messages = [(id, without_forgeries(summary.message)), *recent]
        self.notes = [placed for placed in self.notes if placed[0] in kept]
        self.summary_id = id


class HistoryCache(Struct):
    """What has been built so far, so that a request costs only what is new in it."""

    settled: History = field(default_factory=History)  # of the leading turns that have ended
    settled_turns: int = 0
    running: History = field(default_factory=History)  # the same, and a running turn's start
    running_turn: int = 0
    running_items: int = 0


def _says_something(message: AssistantMessage) -> bool:
    return bool(message.calls or message.text.strip() or message.commentary.strip())
