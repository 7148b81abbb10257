"""The jobs of every open session, as the user sees them."""

import contextlib
import time

from msgspec import Struct

from actors.mailbox import ActorDead
from magent.config.errors import MagentError
from magent.runtime.jobs.hosting import Host
from magent.runtime.mail.answers import JobFacts
from magent.runtime.mail.questions import CancelJob, ListJobs
from magent.runtime.model.usage import total_usage
from magent.tools.kit.jobs import stored_jobs


class JobRow(Struct, frozen=True):
    """A session at depth 0, and below it its jobs. `owner` and `id` together name a job."""

    depth: int
    name: str
    status: str
    owner: str
    id: str | None = None
    agent: str | None = None
    session_id: str | None = None
    seconds: float | None = None
    cost: float | None = None
    detail: str = ""


async def job_tree(runtime: Host) -> list[JobRow]:
    rows: list[JobRow] = []
    for id in list(runtime.sessions):
        header = runtime.store.header(id)
        if header.parent_id in runtime.sessions and header.kind == "child":
            continue
        if below := await _rows_below(runtime, id, 1):
            cost, place = total_usage(runtime.store, id).cost, header.scope.directory
            rows.append(
                JobRow(0, header.title, header.status, id, session_id=id, cost=cost, detail=place)
            )
            rows += below
    return rows


async def output_of(runtime: Host, owner: str, id: str) -> str:
    """What a command has printed since the model last read it."""
    for facts in await _jobs_of(runtime, owner):
        if (job := facts.job).id == id:
            return facts.unread or "\n".join(filter(None, (job.result, job.error)))
    raise MagentError(f"There is no job {id!r}.", "not_found")


async def cancel(runtime: Host, owner: str, id: str) -> None:
    """End one job and what it started. Its parent and its siblings go on."""
    if not (session := runtime.sessions.get(owner)):
        raise MagentError(f"{id} is not running.", "not_found")
    await session.ask(CancelJob(id))


async def _rows_below(runtime: Host, owner: str, depth: int) -> list[JobRow]:
    rows: list[JobRow] = []
    for facts in await _jobs_of(runtime, owner):
        job = facts.job
        ended = time.time() if job.status == "running" else job.ended_at
        rows.append(
            JobRow(
                depth,
                job.name,
                job.status,
                owner,
                job.id,
                job.agent,
                job.session_id,
                seconds=ended and ended - job.started_at,
                cost=total_usage(runtime.store, job.session_id).cost if job.session_id else None,
                detail=facts.activity or job.error or "",
            )
        )
        if job.session_id:
            rows += await _rows_below(runtime, job.session_id, depth + 1)
    return rows


async def _jobs_of(runtime: Host, owner: str) -> list[JobFacts]:
    if session := runtime.sessions.get(owner):
        with contextlib.suppress(ActorDead):
            return await session.ask(ListJobs())
    return [JobFacts(job) for job in stored_jobs(runtime.store, owner)]
