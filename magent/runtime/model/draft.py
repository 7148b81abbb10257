"""The reply that is streaming now. The ledger gets it only when it ends."""

from collections.abc import Callable, Iterator

from magent.content.events import Event, ReasoningDelta, TextDelta
from magent.content.ids import new_id
from magent.content.messages import AssistantMessage


class Draft:
    def __init__(self, show: Callable[[Event], None]) -> None:
        self._show = show
        self.discard()

    def discard(self) -> None:
        """Start afresh, once a reply is stored or an attempt has failed."""
        self._id = new_id()
        self._text: list[str] = []
        self._reasoning: list[str] = []

    def text(self, delta: str) -> None:
        self._text.append(delta)
        self._show(TextDelta(self._id, delta))

    def reasoning(self, delta: str) -> None:
        self._reasoning.append(delta)
        self._show(ReasoningDelta(self._id, delta))

    def so_far(self) -> Iterator[Event]:
        if self._reasoning:
            yield ReasoningDelta(self._id, "".join(self._reasoning))
        if self._text:
            yield TextDelta(self._id, "".join(self._text))

    def interrupted(self) -> AssistantMessage | None:
        text, reasoning = "".join(self._text), "".join(self._reasoning)
        if text or reasoning:
            return AssistantMessage(text=text, reasoning=reasoning, ending="interrupted")
        return None
