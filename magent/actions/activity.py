"""The record of an invocation's Steps: one turn of the ledger, which no model is sent."""

import contextlib
from collections.abc import Iterator
from typing import Any

from magent.actions.action import ActionCall
from magent.config.errors import MagentError
from magent.content.events import ItemStatus, Outcome, ToolChanged
from magent.content.ids import new_id
from magent.content.messages import StepRecord, ToolUse, UserMessage
from magent.content.text import shorten
from magent.content.tools import ToolCall, ToolKind, ToolResult
from magent.ledger.model import Turn
from magent.runtime.session.state import SessionState

_SHOWN_AS: dict[str, ToolKind] = {"process": "execute", "agent": "think"}


class Activity:
    def __init__(self, state: SessionState, call: ActionCall) -> None:
        self._state, self._call = state, call
        self._turn: Turn | None = None

    @contextlib.contextmanager
    def step(self, label: str, kind: str, **known: Any) -> Iterator[dict[str, Any]]:
        """Record a Step's start and end, and show both. Add to the details that it yields."""
        thread, details = self._state.thread, dict(known)
        item = thread.begin(self._opened(), StepRecord(label, kind, self._bounded(details)))
        call, shown_as = ToolCall(new_id(), kind, "{}"), _SHOWN_AS.get(kind, "other")
        self._state.link.show(ToolChanged(ToolUse(call, label, shown_as), "in-progress", True))
        step = {"type": "step", "label": label, "kind": kind}
        self._call.observer(step | {"status": "running"})
        status: ItemStatus = "cancelled"
        try:
            yield details
            status = "completed"
        except Exception as error:
            status = "failed"
            details.setdefault("error", str(error))
            raise
        finally:
            details = self._bounded(details)
            with contextlib.suppress(MagentError):  # it goes out with `close`, or that fails
                thread.update(item, status, StepRecord(label, kind, details))
            result = ToolResult(details["error"], "step") if status == "failed" else None
            self._state.link.show(ToolChanged(ToolUse(call, label, shown_as, result), status))
            self._call.observer(step | {"status": status})

    def close(self, outcome: Outcome) -> None:
        if self._turn:
            self._state.thread.end_turn(self._turn, outcome)

    def _opened(self) -> Turn:
        if not self._turn:
            thread, metadata = self._state.thread, {"action": self._call.action.name}
            prompt = UserMessage(self._call.request.blocks)
            self._turn = thread.queue_turn(prompt, False, metadata | {"hidden": True})
            thread.start_turn(self._turn)
        return self._turn

    def _bounded(self, details: dict[str, Any]) -> dict[str, Any]:
        """The texts of one record share one limit. Short ones leave their share to long ones."""
        bounded, room = dict(details), self._state.settings.action_step_output_max_chars
        texts = sorted((len(v), key) for key, v in details.items() if isinstance(v, str))
        for done, (length, key) in enumerate(texts):
            share = min(length, room // (len(texts) - done))
            bounded[key] = shorten(details[key], share // 2, share - share // 2)
            room -= share
        return bounded
