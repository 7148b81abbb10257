"""All that an Action's invocation may write to its session's ledger. No model is sent any of it."""

from magent.content.blocks import Block
from magent.content.events import ItemStatus, Outcome
from magent.content.messages import LocalReply, StepRecord, UserMessage
from magent.ledger.model import Item, Turn
from magent.ledger.thread import Thread


class ActionLog:
    def __init__(self, thread: Thread, action: str) -> None:
        self._thread, self._action = thread, action
        self._steps: Turn | None = None  # made by the first Step

    def begin_step(self, prompt: tuple[Block, ...], record: StepRecord) -> Item:
        self._steps = self._steps or self._start_turn(prompt, hidden=True)
        return self._thread.begin(self._steps, record)

    def end_step(self, item: Item, status: ItemStatus, record: StepRecord) -> None:
        self._thread.update(item, status, record)

    def close(self, outcome: Outcome) -> None:
        if self._steps:
            self._thread.end_turn(self._steps, outcome)

    def add_exchange(self, prompt: tuple[Block, ...], reply: str = "") -> None:
        """A finished turn that the user can see."""
        replies = [LocalReply(reply)] if reply else []
        self._thread.end_turn(self._start_turn(prompt), Outcome("completed"), replies)

    def set_note(self, key: str, value: object) -> None:
        self._thread.set_note(key, value)

    def _start_turn(self, prompt: tuple[Block, ...], **metadata: object) -> Turn:
        turn = self._thread.queue_turn(
            UserMessage(prompt), False, {"action": self._action, **metadata}
        )
        self._thread.start_turn(turn)
        return turn
