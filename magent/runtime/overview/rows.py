"""Sessions as the user's list shows them: from the ledger, and from what open ones publish."""

import contextlib
from typing import Literal

from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.content.text import one_line, unambiguous
from magent.ledger.lock import is_held
from magent.ledger.model import Header
from magent.ledger.store import Store
from magent.runtime.model import usage
from magent.runtime.overview import unread
from magent.runtime.overview.board import Board
from magent.runtime.status import Status
from magent.runtime.tasks import record
from magent.tools.kit.jobs import Job, stored_jobs
from magent.workspace.undo.review.backlog import AWAITING

State = Literal["waiting", "working", "unread", "idle"]
JobState = Literal["running", "completed", "failed", "cancelled", "closed"]
_WIDTH = 200
_ENDED_JOBS_SHOWN = 20
_MOST_UNREAD = 200


class BoardRow(Struct, frozen=True, omit_defaults=True):
    """A session or, below one, a job or an Action. `owner` and `job` together name a job."""

    kind: Literal["chat", "task", "child", "command", "action"]
    state: State | JobState
    title: str
    time: float  # of a session's latest turn, or of a job's start
    session: str | None = None
    project: str = ""
    model: str = ""
    activity: str = ""  # the question, what it is doing, or how it ended
    changes: int = 0  # files that await review
    cost: float | None = None
    failed: bool = False
    worktree: str | None = None  # a task's, until it is applied or discarded
    owner: str | None = None
    job: str | None = None
    ended: float | None = None
    below: tuple["BoardRow", ...] = ()


class Overview(Struct, frozen=True):
    """With an empty `board`, it shows what the ledger alone can tell."""

    paths: Paths
    store: Store
    board: Board

    def current(self) -> list[str]:
        """The sessions that are listed however old they are: open, unread, or unsettled tasks."""
        tasks = self.store.noted(record.NOTE, record.BackgroundTask)
        return [
            *self.board.statuses,
            *(id for id, task in tasks if task.stage != "none"),
            *(id for id, _ in self.store.noted(unread.NOTE, unread.Unread)[:_MOST_UNREAD]),
        ]

    def top_of(self, session_id: str) -> str:
        """The session whose row holds this one's."""
        with contextlib.suppress(MagentError):
            while (header := self.store.header(session_id)).kind != "chat" and header.parent_id:
                session_id = header.parent_id
        return session_id

    def row(self, session_id: str) -> BoardRow | None:
        """None if it has no place in the list: it is deleted or empty, or an Action that ended."""
        try:
            header = self.store.header(session_id)
        except MagentError:
            return None
        is_listed = header.kind == "chat" or session_id in self.board.statuses
        return self._session_row(header) if is_listed and header.last_event_seq else None

    def _session_row(self, header: Header, job: Job | None = None) -> BoardRow:
        below = self._rows_below(header.id)
        news = self.store.note(header.id, unread.NOTE, unread.Unread)
        task = self.store.note(header.id, record.NOTE, record.BackgroundTask)
        state, activity = self._state_of(header, below, news)
        used = list(usage.rows(self.store, header))
        own = {model: tally.requests for user, model, tally in used if user.id == header.id}
        return BoardRow(
            "task" if task else header.kind,
            job.status if job and state == "idle" else state,
            _line(header.title),
            job.started_at if job else header.updated_at,
            header.id,
            header.scope.directory,
            header.options.model or max(own, key=own.__getitem__, default=""),
            _line(activity or (job and job.error) or ""),
            self.store.note(header.id, AWAITING, int) or 0,
            cost=usage.total(used).usage.cost if used else None,
            failed=state == "unread" and bool(news and news.has_failed),
            worktree=task.folder if task and task.stage != "none" else None,
            owner=job.owner if job else None,
            job=job.id if job else None,
            ended=job.ended_at if job else None,
            below=below,
        )

    def _state_of(
        self, header: Header, below: tuple[BoardRow, ...], news: unread.Unread | None
    ) -> tuple[State, str]:
        status = self.board.statuses.get(header.id, Status())
        busy = {row.state: f"{row.title}: {row.activity}" for row in reversed(below)}
        if status.questions:
            return "waiting", status.questions[0]
        if "waiting" in busy:
            return "waiting", busy["waiting"]
        if status.under_way:
            return "working", status.activity
        if "working" in busy:  # a command is only "running": a server must not hide an answer
            return "working", busy["working"]
        if header.status == "active" and header.id not in self.board.statuses:
            if is_held(self.paths.state, header.id):
                return "working", "In another process"
            return "idle", "Cut off"
        return ("unread", news.first_words) if news else ("idle", "")

    def _rows_below(self, owner: str) -> tuple[BoardRow, ...]:
        jobs = self.board.statuses.get(owner, Status()).jobs or stored_jobs(self.store, owner)
        ended = [job.id for job in jobs if job.status != "running"][-_ENDED_JOBS_SHOWN:]
        rows = []
        for job in (job for job in jobs if job.status == "running" or job.id in ended):
            with contextlib.suppress(MagentError):  # a new child is stored in a moment
                rows.append(self._job_row(job))
        of_jobs = {job.session_id for job in jobs}
        others = [self.row(id) for id in self.board.open_below(owner) if id not in of_jobs]
        return (*rows, *filter(None, others))

    def _job_row(self, job: Job) -> BoardRow:
        if job.session_id:
            return self._session_row(self.store.header(job.session_id), job)
        return BoardRow(
            "command",
            job.status,
            _line(job.name),
            job.started_at,
            activity=_line(job.error or ""),
            owner=job.owner,
            job=job.id,
            ended=job.ended_at,
        )


def _line(text: str) -> str:
    return unambiguous(one_line(text, _WIDTH))
