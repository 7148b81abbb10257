"""Records each Step of an invocation, and shows it to the user and the call's observer."""

import contextlib
from collections.abc import Iterator
from typing import Any

from magent.actions.action import ActionCall
from magent.config.errors import MagentError
from magent.content.events import ItemStatus, ToolChanged
from magent.content.ids import new_id
from magent.content.messages import StepRecord, ToolUse
from magent.content.text import shorten
from magent.content.tools import ToolCall, ToolKind, ToolResult
from magent.runtime.action_log import ActionLog
from magent.runtime.link import SubmissionLink

_SHOWN_AS: dict[str, ToolKind] = {"process": "execute", "agent": "think"}


class StepReports:
    def __init__(self, call: ActionCall, log: ActionLog, user: SubmissionLink, room: int) -> None:
        """`room` is how many characters of one Step are stored."""
        self._call, self._log, self._user, self._room = call, log, user, room

    @contextlib.contextmanager
    def step(self, label: str, kind: str, **known: Any) -> Iterator[dict[str, Any]]:
        """Record a Step's start and end, and show both. Add to the details that it yields."""
        details, prompt = dict(known), self._call.request.blocks
        item = self._log.begin_step(prompt, StepRecord(label, kind, self._bounded(details)))
        call, shown_as = ToolCall(new_id(), kind, "{}"), _SHOWN_AS.get(kind, "other")
        # An Answer is a turn of the chat, and needs no line of its own there.
        show = self._user.show if kind != "answer" else lambda event: None
        show(ToolChanged(ToolUse(call, label, shown_as), "in-progress", True))
        step = {"type": "step", "label": label, "kind": kind}
        self._call.observer(step | {"status": "running"})
        status: ItemStatus = "cancelled"
        try:
            yield details
            status = "failed" if "error" in details else "completed"
        except Exception as error:
            status = "failed"
            details.setdefault("error", str(error))
            raise
        finally:
            details = self._bounded(details)
            with contextlib.suppress(MagentError):  # it is saved when the log closes, or that fails
                self._log.end_step(item, status, StepRecord(label, kind, details))
            result = ToolResult(details["error"], "step") if status == "failed" else None
            show(ToolChanged(ToolUse(call, label, shown_as, result), status))
            self._call.observer(step | {"status": status})

    def _bounded(self, details: dict[str, Any]) -> dict[str, Any]:
        """The texts of one record share one limit. Short ones leave their share to long ones."""
        bounded, room = dict(details), self._room
        texts = sorted((len(v), key) for key, v in details.items() if isinstance(v, str))
        for done, (length, key) in enumerate(texts):
            share = min(length, room // (len(texts) - done))
            bounded[key] = shorten(details[key], share // 2, share - share // 2)
            room -= share
        return bounded
