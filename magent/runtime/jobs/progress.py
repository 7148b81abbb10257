"""Shows what a child does, a line at a time, in the calls that started it and wait for it."""

from magent.content.events import Event, Notice, Outcome, ToolChanged, ToolOutput
from magent.content.text import one_line, printable
from magent.ledger.model import Header, Turn
from magent.runtime.link import SubmissionLink
from magent.tools.kit.jobs import Job, RunningJob, status_after


class ChildProgress:
    """`call_id` started the child, in the `turn` of the session whose header is `parent`."""

    def __init__(
        self,
        job: Job,
        run: RunningJob,
        user: SubmissionLink,
        parent: Header,
        turn: Turn,
        call_id: str,
    ) -> None:
        self._job, self._run, self._user = job, run, user
        self._parent, self._turn, self._call_id = parent, turn, call_id

    def show(self, event: Event) -> None:
        match event:
            case ToolChanged(use, "in-progress"):
                self._say(use.title)
            case Notice(text):
                self._say(text)

    def finish(self, outcome: Outcome) -> None:
        status = status_after(outcome)
        ending = f"failed: {outcome.text}" if status == "failed" else status
        self._say(ending)
        if status != "cancelled" and self._parent.status != "active":
            self._user.show(Notice(f"{self._job.id} ({self._job.name}) {ending}"))

    def _say(self, text: str) -> None:
        text = printable(one_line(text, 200))
        self._run.activity = text
        self._run.tell_watchers(f"{self._job.name}: {text}\n".encode())
        if self._turn.status == "in-progress":  # a client forgets the calls of an ended turn
            self._user.show(ToolOutput(self._call_id, f"{text}\n"))
