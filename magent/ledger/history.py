"""The messages that a model is sent, built up from a thread's turns."""

from msgspec import Struct

from magent.content.blocks import Context
from magent.content.messages import AssistantMessage, Message, Note, Summary, ToolUse, UserMessage
from magent.content.notes import carrying, without_forgeries
from magent.ledger.model import Turn

_INTERRUPTION = UserMessage((Context("[The turn above was interrupted before it finished.]"),))
_NOTHING = UserMessage(())

# A message, with the id of the item that holds it. The interruption mark has its turn's last id.
Placed = tuple[int, Message]


class History(Struct):
    messages: list[Placed] = []
    notes: list[tuple[int, Note]] = []  # each with the id of the message that carries it

    def copy(self) -> "History":
        return History(self.messages.copy(), self.notes.copy())

    def extend(self, turn: Turn) -> None:
        for item in turn.items:
            match body := item.body:
                case UserMessage() | ToolUse():
                    self.messages.append((item.id, without_forgeries(body)))
                case AssistantMessage() if _says_something(body):
                    self.messages.append((item.id, body))
                case Note():
                    self._add_note(item.id, body)
                case Summary():
                    self._summarise(item.id, body)
        if turn.status == "interrupted":
            self.messages.append((turn.items[-1].id, _INTERRUPTION))

    def _add_note(self, own_id: int, note: Note) -> None:
        id, last = self.messages[-1]
        if isinstance(last, AssistantMessage):
            id, last = own_id, _NOTHING
        else:
            self.messages.pop()
        self.messages.append((id, carrying(last, note)))
        self.notes.append((id, note))

    def _summarise(self, id: int, summary: Summary) -> None:
        kept = set(summary.kept)
        recent = (placed for placed in self.messages if placed[0] in kept)
        self.messages = [(id, without_forgeries(summary.message)), *recent]
        self.notes = [placed for placed in self.notes if placed[0] in kept]


def _says_something(message: AssistantMessage) -> bool:
    return bool(message.calls or message.text.strip() or message.commentary.strip())
