"""A session's jobs: its child agents and background commands."""

import contextlib
import functools
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal, Protocol

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError, explain
from magent.content.events import Outcome
from magent.ledger.thread import Thread
from magent.tools.output import LiveOutput

if TYPE_CHECKING:
    from magent.tools.context import Call, StartWork

Status = Literal["running", "completed", "failed", "cancelled", "closed"]
_ENDINGS: dict[str, Status] = {"completed": "completed", "failed": "failed"}


class Job(Struct, frozen=True, omit_defaults=True):
    """What the ledger keeps. A child agent has an `agent` and a `session_id`; a command, neither."""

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


class Run:
    """A job while it runs."""

    scope: trio.CancelScope

    def __init__(self) -> None:
        self.ended = trio.Event()
        self.activity = ""  # what a child is doing now
        self.started_with: object = None  # a child's authority, in a form that can be compared
        self._unread: LiveOutput | None = None
        self._watchers: list[Callable[[bytes], None]] = []

    def write(self, data: bytes) -> None:
        """Output that the model has yet to read."""
        self._unread = self._unread or LiveOutput()
        self._unread.write(data)
        self.tell_watchers(data)

    def unread(self) -> str:
        return self._unread.text() if self._unread else ""

    def read(self) -> str:
        text, self._unread = self.unread(), None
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


class Children(Protocol):
    """The runtime's side of child agents, for one turn."""

    def agents(self) -> dict[str, str]:
        """Those that can be spawned, with their descriptions."""

    async def spawn(
        self, call: "Call", agent: str, prompt: str, name: str, isolated: bool
    ) -> Job: ...

    async def send(self, call: "Call", job: Job, message: str) -> Literal["steered", "resumed"]: ...


class Jobs:
    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self.runs: dict[str, Run] = {}
        self.reported: set[str] = set()  # jobs whose ending the model has read
        self.descendants: set[str] = set()  # in a root session: every live child agent below it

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
        self, job: Job, start_work: "StartWork", work: Callable[[Run], Awaitable[Outcome]]
    ) -> Run:
        """Run a new job, or an ended one again."""
        again = {"ended_at": None, "result": None, "error": None}
        self._store(replace(job, status="running", started_at=time.time(), **again))
        self.reported.discard(job.id)
        run = self.runs[job.id] = Run()
        run.scope = start_work(f"{job.id} {job.name}", lambda: self._settle(job.id, run, work))
        return run

    async def stop(self, id: str) -> None:
        """Return once the job, and all that it started, has ended."""
        if run := self.runs.get(id):
            run.scope.cancel()
            await run.ended.wait()

    def close(self, id: str) -> None:
        self._store(replace(self._jobs[id], status="closed"))

    async def _settle(self, id: str, run: Run, work: Callable[[Run], Awaitable[Outcome]]) -> None:
        outcome = Outcome("interrupted")
        try:
            outcome = await work(run)
        except Exception as error:  # the crash boundary: this job fails, and the others go on
            outcome = Outcome("failed", str(explain(error)))
        finally:
            del self.runs[id]
            run.ended.set()
            status = _ENDINGS.get(outcome.status, "cancelled")
            answer, problem = ("", outcome.text) if status == "failed" else (outcome.text, None)
            ending = {"result": answer or run.read() or None, "error": problem}
            self._store(replace(self._jobs[id], status=status, ended_at=time.time(), **ending))

    def _store(self, job: Job) -> None:
        self._jobs[job.id] = job
        self._thread.set_note(f"job/{job.id}", job)

    @functools.cached_property
    def _jobs(self) -> dict[str, Job]:
        """A fork's copies are not its own, and whatever was running ended with its process."""
        stored = (job for job in self._thread.notes("job/", Job) if job.owner == self._thread.id)
        return {
            job.id: replace(job, status="cancelled") if job.status == "running" else job
            for job in sorted(stored, key=lambda job: int(job.id.removeprefix("job-")))
        }
