"""A terminal as a session's client: progress on standard error, and questions if it can."""

import os
import sys

import trio

from magent.cli.status_line import StatusLine
from magent.content import events
from magent.content.text import one_line, plain_output, unambiguous
from magent.content.titles import in_words

_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}
_SHOWN_CHARACTERS = 50


class Terminal:
    editor = None

    def __init__(self, approve_all: bool) -> None:
        self._approve_all = approve_all
        self._running: set[str] = set()
        self._is_asking = False
        self.status = StatusLine()
        self._follow()

    def show(self, event: events.Event) -> None:
        match event:
            case events.TextDelta():
                self._follow("Writing", event.text)
            case events.ReasoningDelta():
                self._follow("Thinking", event.text)
            case events.ToolOutput():
                self._follow(text=event.text)
            case events.CallDrafted() if not event.is_abandoned:
                self._follow(f"Writing {event.path or 'a call'}")
            case events.Notice():
                self._say(event.text)
            case events.PlanChanged():
                self._say("\n".join(f"  {_MARKS[s.status]} {s.step}" for s in event.steps))
            case events.ToolChanged(use, "in-progress"):
                self._running.add(use.call.id)
                self._say(f"• {in_words(use)}")
                self._follow()
            case events.ToolChanged(use, status) if use.result:
                self._running.discard(use.call.id)
                if status == "failed":
                    self._say(f"✗ {in_words(use)}: {one_line(_last_line(use.result.text), 120)}")
                self._follow()

    async def approve(self, approval: events.Approval) -> events.Answer:
        if self._approve_all:
            return "once"
        if not (sys.stderr.isatty() and sys.stdin.isatty()):
            if approval.is_several:
                return "singly"
            self._say(f"Refused, as it needs approval (--yes gives it): {approval.use.title}")
            return "cancelled"
        self._say(f"{approval.asker or 'Magent'} asks: {approval.use.title}")
        first, _, rest = approval.detail.partition("\n")
        detail = rest if first == approval.use.title else approval.detail
        for text in filter(None, (*(diff.unified() for diff in approval.diffs), detail)):
            self._say(text)
        answers: dict[str, events.Answer] = {"y": "once", "yes": "once"}
        offers = "y = yes, N = no"
        if approval.always:
            answers |= {"a": "always", "always": "always"}
            offers += f", a = always allow {unambiguous(approval.always)}"
        if approval.keep:
            answers["p"] = "keep"
            offers += ", p = and keep that for the project"
        line = await self._ask(f"{approval.allow_label}? [{offers}] ")
        return answers.get(line.strip().lower(), "reject")

    @property
    def can_answer(self) -> bool:
        """With --yes, the user has said that they will not be there."""
        return not self._approve_all and sys.stderr.isatty() and sys.stdin.isatty()

    async def inquire(self, inquiry: events.Inquiry) -> events.Replies:
        replies = []
        for asked in inquiry.questions:
            self._say(f"{inquiry.asker or 'Magent'} asks: {asked.question}")
            numbered = {str(number): choice for number, choice in enumerate(asked.choices, 1)}
            for number, choice in numbered.items():
                self._say(f"  {number}. {choice}")
            line = await self._ask("A number, or your own answer: " if numbered else "Answer: ")
            replies.append(numbered.get(line.strip(), line))
        return tuple(replies)

    async def _ask(self, question: str) -> str:
        line = ""
        self._is_asking = True
        self._follow()
        try:
            print(question, end="", file=sys.stderr, flush=True)
            await trio.lowlevel.wait_readable(0)
            line = os.read(0, 4096).decode(errors="replace")
            return line
        finally:
            if not line.endswith("\n"):  # Ctrl-C or Ctrl-D
                print(file=sys.stderr)
            self._is_asking = False
            self._follow()

    def _follow(self, activity: str = "", text: str = "") -> None:
        usual = "Running" if self._running else "Waiting for the model"
        self.status.begin("" if self._is_asking else activity or usual)
        if activity:
            self.status.detail = (self.status.detail + text)[-_SHOWN_CHARACTERS:]
        elif text.strip():
            self.status.detail = plain_output(_last_line(text))

    def _say(self, text: str) -> None:
        self.status.erase()
        print(unambiguous(text), file=sys.stderr, flush=True)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
