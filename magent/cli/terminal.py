"""A terminal as a session's client: progress on standard error, and questions if it can."""

import os
import sys

import trio

from magent.content import events
from magent.content.text import one_line, printable, unambiguous
from magent.content.tools import Diff

_ANSWERS: dict[str, events.Answer] = {"y": "once", "yes": "once", "a": "always", "always": "always"}


class Terminal:
    editor = None

    def __init__(self, approve_all: bool) -> None:
        self._approve_all = approve_all
        self._is_terminal = sys.stderr.isatty()
        self._status = ""
        self._said = 0

    def show(self, event: events.Event) -> None:
        match event:
            case events.TextDelta() | events.ReasoningDelta():
                self._said += len(event.text)
                doing = "writing" if isinstance(event, events.TextDelta) else "thinking"
                self._set_status(f"{doing}… {self._said // 100 * 100 or ''}")
            case events.Notice():
                self._say(event.text)
            case events.ToolChanged(use, "in-progress"):
                self._say(f"• {use.title}")
            case events.ToolChanged(use, "failed") if use.result:
                last_line = use.result.text.strip().rpartition("\n")[2]
                self._say(f"✗ {use.title}: {one_line(last_line, 120)}")

    async def approve(self, approval: events.Approval) -> events.Answer:
        if self._approve_all:
            return "once"
        if not (self._is_terminal and sys.stdin.isatty()):
            self._say(f"Refused, as it needs approval (--yes gives it): {approval.use.title}")
            return "cancelled"
        self._say(f"{approval.asker or 'Magent'} asks: {approval.use.title}")
        for text in filter(None, (*map(Diff.unified, approval.diffs), approval.detail)):
            self._say(unambiguous(text))
        always = f", a = always allow {unambiguous(approval.always)}" if approval.always else ""
        print(f"{approval.allow_label}? [y = yes, N = no{always}] ", end="", file=sys.stderr)
        sys.stderr.flush()
        await trio.lowlevel.wait_readable(0)
        answer = _ANSWERS.get(os.read(0, 4096).decode(errors="replace").strip().lower(), "reject")
        return "reject" if answer == "always" and not approval.always else answer

    def finish(self) -> None:
        self._set_status("")

    def _say(self, text: str) -> None:
        self._set_status("")
        print(printable(text), file=sys.stderr, flush=True)

    def _set_status(self, status: str) -> None:
        if self._is_terminal and status != self._status:
            print(f"\r{' ' * len(self._status)}\r{status}", end="", file=sys.stderr, flush=True)
            self._status = status
