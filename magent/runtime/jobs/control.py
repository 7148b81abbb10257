"""Listing, reading and cancelling a session's jobs, from outside it."""

import contextlib
from collections.abc import Mapping

from actors.mailbox import ActorDead, MailboxFull
from magent.config.errors import MagentError
from magent.ledger.store import Store
from magent.runtime.jobs.hosting import Host
from magent.runtime.mail.answers import JobFacts
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.questions import CancelJob, ListJobs
from magent.tools.kit.jobs import stored_jobs


async def jobs_of(
    store: Store, sessions: Mapping[str, SessionHandle], owner: str
) -> list[JobFacts]:
    if session := sessions.get(owner):
        with contextlib.suppress(ActorDead, MailboxFull):
            return await session.ask(ListJobs())
    return [JobFacts(job) for job in stored_jobs(store, owner)]


async def output_of(runtime: Host, owner: str, id: str) -> str:
    """What a command has printed since the model last read it."""
    for facts in await jobs_of(runtime.store, runtime.sessions, owner):
        if (job := facts.job).id == id:
            return facts.unread or "\n".join(filter(None, (job.result, job.error)))
    raise MagentError(f"There is no job {id!r}.", "not_found")


async def cancel(runtime: Host, owner: str, id: str) -> None:
    """End one job and what it started. Its parent and its siblings go on."""
    if not (session := runtime.sessions.get(owner)):
        raise MagentError(f"{id} is not running.", "not_found")
    await session.ask(CancelJob(id))
