"""The reply that is streaming now. The ledger gets it only when it ends."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from magent.content.events import CallDrafted, Event, ReasoningDelta, TextDelta
from magent.content.ids import new_id
from magent.content.messages import AssistantMessage
from magent.content.text import one_line, printable
from magent.content.tools import ToolCall

_CALL_STEP = 200  # a call is reported each time its arguments grow by this many characters
_PATH = re.compile(r'"path"\s*:\s*"([^"\\]{1,300})"')


class _OpenCall:
    def __init__(self, name: str) -> None:
        self.name, self.arguments = name, ""
        self.shown = CallDrafted(new_id(), printable(one_line(name, 100)))


class Draft:
    def __init__(self, show: Callable[[Event], None]) -> None:
        self._show = show
        self._calls: dict[int, _OpenCall] = {}
        self.discard()

    def discard(self) -> None:
        """Start afresh, once a reply is stored or an attempt has failed."""
        self._id = new_id()
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._abandon_calls()

    def text(self, delta: str) -> None:
        self._text.append(delta)
        self._show(TextDelta(self._id, delta))

    def reasoning(self, delta: str) -> None:
        self._reasoning.append(delta)
        self._show(ReasoningDelta(self._id, delta))

    def arguments(self, key: int, name: str, delta: str) -> None:
        call = self._calls.get(key) or self._calls.setdefault(key, _OpenCall(name))
        is_in_pieces = bool(call.arguments)
        call.arguments += delta
        if is_in_pieces and len(call.arguments) >= call.shown.size + _CALL_STEP:
            found = _PATH.search(call.arguments, 0, 2_000)
            path = printable(one_line(found[1], 100)) if found else ""
            call.shown = replace(call.shown, path=path, size=len(call.arguments))
            self._show(call.shown)

    def finished(self, reply: AssistantMessage) -> AssistantMessage:
        """`reply`, with each call under the id by which the client already knows it."""
        if not any(call.shown.size for call in self._calls.values()):
            return reply
        return replace(reply, calls=tuple(map(self._adopt, reply.calls)))

    def so_far(self) -> Iterator[Event]:
        if self._reasoning:
            yield ReasoningDelta(self._id, "".join(self._reasoning))
        if self._text:
            yield TextDelta(self._id, "".join(self._text))

    def interrupted(self) -> AssistantMessage | None:
        self._abandon_calls()
        text, reasoning = "".join(self._text), "".join(self._reasoning)
        if text or reasoning:
            return AssistantMessage(text=text, reasoning=reasoning, ending="interrupted")
        return None

    def _adopt(self, call: ToolCall) -> ToolCall:
        for key, drafted in self._calls.items():
            if (drafted.name, drafted.arguments) == (call.name, call.arguments):
                return replace(call, id=self._calls.pop(key).shown.call_id)
        return call

    def _abandon_calls(self) -> None:
        calls, self._calls = self._calls, {}
        for call in calls.values():
            if call.shown.size:
                self._show(replace(call.shown, is_abandoned=True))
