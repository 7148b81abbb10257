"""Reading and cancelling a session's jobs, from outside it."""

import contextlib

from actors.mailbox import ActorDead
from magent.config.errors import MagentError
from magent.runtime.jobs.hosting import Host
from magent.runtime.mail.answers import JobFacts
from magent.runtime.mail.questions import CancelJob, ListJobs
from magent.tools.kit.jobs import stored_jobs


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


async def _jobs_of(runtime: Host, owner: str) -> list[JobFacts]:
    if session := runtime.sessions.get(owner):
        with contextlib.suppress(ActorDead):
            return await session.ask(ListJobs())
    return [JobFacts(job) for job in stored_jobs(runtime.store, owner)]
