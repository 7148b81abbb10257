"""A session's jobs: its child agents and background commands."""

import contextlib
import functools
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any, Literal, Protocol

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError, explain
from magent.content.events import Outcome
from magent.ledger.store import Store
from magent.ledger.thread import Thread
from magent.tools.kit.output import LiveOutput
from magent.workspace.worktrees.worktree import Worktree

Status = Literal["running", "completed", "failed", "cancelled", "closed"]
_NOTE = "job/"
_ENDINGS: dict[str, Status] = {"completed": "completed", "failed": "failed"}


class Job(Struct, frozen=True, omit_defaults=True):
    """What the ledger keeps. A command has no `agent` and no `session_id`."""

    id: str
    owner: str
    name: str
    status: Status
    started_at: float
    ended_at: float | None = None
    agent: str | None = None
    session_id: str | None = None
    result: str | None = None
    error: str | None = None
    isolated: bool = False  # whether it works in a git worktree of its own

    def summary(self) -> dict[str, str]:
        what = (
            {"agent": self.agent, "task_name": self.name} if self.agent else {"command": self.name}
        )
        return {"id": self.id, **what, "status": self.status}


class RunningJob:
    """A job while it runs."""

    scope: trio.CancelScope

    def __init__(self, new_output: Callable[[], LiveOutput]) -> None:
        self.ended = trio.Event()
        self.activity = ""  # what a child is doing now
        self.started_with: object = None  # a child's authority, in a form that can be compared
        self._new_output, self._unread = new_output, new_output()
        self._watchers: list[Callable[[bytes], None]] = []

    def write(self, data: bytes) -> None:
        """Output that the model has yet to read."""
        self._unread.write(data)
        self.tell_watchers(data)

    def unread(self) -> str:
        return self._unread.text(is_running=not self.ended.is_set())

    def read(self) -> str:
        text, earlier, self._unread = self.unread(), self._unread, self._new_output()
        if not self.ended.is_set():
            self._unread.continue_from(earlier)
        return text

    def tell_watchers(self, data: bytes) -> None:
        for watcher in self._watchers:
            watcher(data)

    @contextlib.contextmanager
    def watched_by(self, watcher: Callable[[bytes], None]) -> Iterator[None]:
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)


Work = Callable[[RunningJob], Awaitable[Outcome]]
# Runs a named task under the session. It outlives its turn, unless that turn is aborted.
StartTask = Callable[[str, Callable[[], Awaitable[None]]], trio.CancelScope]


class Jobs:
    def __init__(self, thread: Thread, publish: Callable[[list[Job]], None]) -> None:
        self._thread, self._publish = thread, publish
        self.runs: dict[str, RunningJob] = {}
        self.reported: set[str] = set()  # jobs whose ending the model has read

    def all(self) -> list[Job]:
        return list(self._jobs.values())

    def get(self, id: str) -> Job:
        if id not in self._jobs:
            known = ", ".join(job.id for job in self.all() if job.status != "closed") or "none"
            raise MagentError(f"There is no job {id!r}. Open jobs: {known}.", "not_found")
        return self._jobs[id]

    def new(self, name: str, **fields: Any) -> Job:
        id = f"job-{len(self._jobs) + 1}"
        return Job(id, self._thread.id, name, "running", time.time(), **fields)

    def start(
        self, job: Job, work: Work, start_task: StartTask, new_output: Callable[[], LiveOutput]
    ) -> RunningJob:
        """Run a new job, or an ended one again."""
        job = replace(job, ended_at=None, result=None, error=None)
        self._store(replace(job, status="running", started_at=time.time()))
        self.reported.discard(job.id)
        run = self.runs[job.id] = RunningJob(new_output)
        run.scope = start_task(f"{job.id} {job.name}", lambda: self._settle(job.id, run, work))
        return run

    def cancel(self, id: str) -> RunningJob | None:
        """Its run, if it had one. That ends once all that it started has ended."""
        if run := self.runs.get(id):
            run.scope.cancel()
        return run

    def close(self, id: str) -> None:
        self._store(replace(self._jobs[id], status="closed"))

    async def _settle(self, id: str, run: RunningJob, work: Work) -> None:
        outcome = Outcome("interrupted")
        try:
            outcome = await work(run)
        except Exception as error:  # the crash boundary: this job fails, and the others go on
            outcome = Outcome("failed", str(explain(error)))
        finally:
            del self.runs[id]
            run.ended.set()
            status = status_after(outcome)
            answer, error_text = ("", outcome.text) if status == "failed" else (outcome.text, None)
            job = replace(self._jobs[id], result=answer or run.read(), error=error_text)
            job = self._jobs[id] = replace(job, status=status, ended_at=time.time())
            self._publish(self.all())
            if status != "cancelled" or job.result:  # a stored "running" reads as cancelled
                self._store(job)

    def _store(self, job: Job) -> None:
        self._jobs[job.id] = job
        self._publish(self.all())
        self._thread.set_note(_NOTE + job.id, job)

    @functools.cached_property
    def _jobs(self) -> dict[str, Job]:
        return {job.id: job for job in _revived(self._thread.notes(_NOTE, Job), self._thread.id)}


class TurnJobs(Protocol):
    """The runtime's side of jobs, for one turn. `call_id` names the call that shows progress."""

    table: Jobs

    def can_be_read(self) -> bool:
        """Whether this turn has the tools that read and stop a job."""

    def agents(self) -> dict[str, str]:
        """Those that can be spawned, with their descriptions."""

    def start(self, job: Job, work: Work) -> RunningJob: ...

    async def spawn(
        self, call_id: str, agent: str, prompt: str, name: str, isolated: bool
    ) -> Job: ...

    async def send(self, call_id: str, job: Job, message: str) -> Literal["steered", "resumed"]: ...

    async def worktree_of(self, job: Job) -> Worktree: ...

    async def until_steered(self) -> None:
        """Return once the turn has a message that its model has not read."""


def status_after(outcome: Outcome) -> Status:
    return _ENDINGS.get(outcome.status, "cancelled")


def stored_jobs(store: Store, owner: str) -> list[Job]:
    """The jobs of a session that is not running."""
    return _revived(store.notes_under(owner, _NOTE, Job), owner)


def _revived(stored: Iterable[Job], owner: str) -> list[Job]:
    """A fork's copies are not its own, and whatever was running ended with its session."""
    jobs = (replace(j, status="cancelled") if j.status == "running" else j for j in stored)
    return sorted((job for job in jobs if job.owner == owner), key=lambda j: (len(j.id), j.id))
