"""Starts a turn's jobs. A child agent is a job whose work is one turn in a child session."""

import contextlib
import functools
from collections.abc import AsyncIterator, Mapping
from typing import Literal

import trio
from msgspec import Struct
from msgspec.structs import replace

from actors.mailbox import ActorDead
from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.blocks import Text
from magent.content.credentials import Masker
from magent.content.events import Outcome
from magent.definitions.agents.agent import Agent
from magent.definitions.agents.roster import agents
from magent.ledger.model import Header, Options
from magent.ledger.thread import Thread
from magent.permissions.audit import Auditor
from magent.permissions.authority import Authority
from magent.permissions.guards.secret_names import holds_secrets
from magent.runtime.jobs.hosting import Host, new_child, open_child
from magent.runtime.jobs.progress import ChildProgress
from magent.runtime.jobs.work import OwnedWork
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.messages import FreePlace
from magent.runtime.mail.parent import Parent
from magent.runtime.mail.questions import TakePlace
from magent.runtime.mail.requests import TurnRequest
from magent.runtime.queued_turn import QueuedTurn
from magent.tools.kit.jobs import Job, Jobs, RunningJob, Work, status_after
from magent.tools.kit.output import LiveOutput
from magent.tools.kit.spill import Spill
from magent.workspace.protocol import Workspace
from magent.workspace.undo.recorder import Recorder
from magent.workspace.worktrees.worktree import Worktree


class JobSite(Struct, frozen=True):
    """What a session lends to the jobs of all its turns."""

    host: Host
    session: SessionHandle
    header: Header
    table: Jobs
    work: OwnedWork


class Inheritance(Struct, frozen=True):
    """What a turn passes on to its jobs. None of them can do more than the turn itself."""

    options: Options
    authority: Authority
    audit: Auditor
    masker: Masker
    workspace: Workspace
    environment: Mapping[str, str]
    recorder: Recorder


class JobStarter:
    """The `TurnJobs` of one turn."""

    def __init__(self, site: JobSite, turn: QueuedTurn, inheritance: Inheritance) -> None:
        self.table = site.table
        self._site, self._turn, self._from_turn = site, turn, inheritance

    def can_be_read(self) -> bool:
        tools = self._turn.request.tools
        return (tools is None or "wait_agent" in tools) and self._from_turn.authority.offers(
            "agent"
        )

    def agents(self) -> dict[str, str]:
        return {name: agent.description for name, agent in self._spawnable().items()}

    def start(self, job: Job, work: Work) -> RunningJob:
        masker, paths = self._from_turn.masker, self._from_turn.authority.paths
        start_task = functools.partial(self._site.work.start, self._turn.lineage)
        return self.table.start(
            job, work, start_task, lambda: LiveOutput(masker, Spill(paths, job.owner))
        )

    async def spawn(self, call_id: str, agent: str, prompt: str, name: str, isolated: bool) -> Job:
        name = name or f"{agent}-{len(self.table.all()) + 1}"  # approvals tell them apart
        thread = new_child(self._site.host.store, self._site.header, name)
        thread.header.options = self._options_for(agent)
        job = self.table.new(name, agent=agent, session_id=thread.id, isolated=isolated)
        await self._start_child(call_id, job, thread, prompt)
        return job

    async def send(self, call_id: str, job: Job, message: str) -> Literal["steered", "resumed"]:
        assert job.session_id
        if run := self.table.runs.get(job.id):
            if run.started_with != self._powers():
                raise MagentError(
                    f"{job.id} was started with other permissions than yours, so you cannot "
                    "steer it. Wait for it to finish, then send the message.",
                    "denied",
                )
            session = self._site.host.sessions.get(job.session_id)
            with contextlib.suppress(ActorDead):
                if session and await session.steer((Text(message),)):
                    return "steered"
            await run.ended.wait()  # its turn was just ending
        await self._start_child(call_id, job, job.session_id, message)
        return "resumed"

    async def worktree_of(self, job: Job) -> Worktree:
        assert job.session_id
        workspace, environment = self._from_turn.workspace, self._from_turn.environment
        return await Worktree.locate(workspace, environment, job.session_id)

    async def until_steered(self) -> None:
        await self._turn.until_steered()

    async def _start_child(self, call_id: str, job: Job, source: Thread | str, prompt: str) -> None:
        """Return once the child has its prompt, so that a message can follow at once."""
        assert job.agent and job.session_id
        request, submitted = self._request_for(job.agent, prompt), trio.Event()

        async def work(run: RunningJob) -> Outcome:
            async with held_by_job:
                held_by_job.callback(submitted.set)
                return await self._run_child(call_id, job, run, source, request, submitted)

        async with contextlib.AsyncExitStack() as held:
            await held.enter_async_context(self._place_for(job.session_id))
            if job.isolated:
                folder = await held.enter_async_context(
                    _kept_while_used(await self.worktree_of(job))
                )
                request = replace(
                    request, workspace=Scope(self._from_turn.workspace.remote + folder, True)
                )
            self.start(job, work).started_with = self._powers()
            held_by_job = held.pop_all()
        await submitted.wait()

    async def _run_child(
        self,
        call_id: str,
        job: Job,
        run: RunningJob,
        source: Thread | str,
        request: TurnRequest,
        submitted: trio.Event,
    ) -> Outcome:
        site, user, audit = self._site, self._turn.user, self._from_turn.audit
        progress = ChildProgress(job, run, user, site.header, self._turn.turn, call_id)
        recorder = None if job.isolated else self._from_turn.recorder
        parent = Parent(site.session, user.link, job.name, progress.show, True, recorder)
        outcome, who = Outcome("interrupted"), {"subagent_id": job.session_id, "agent": job.agent}
        audit.record("subagent-start", **who)
        try:
            async with open_child(site.host, parent, source) as session:
                ticket = session.submit(request)
                submitted.set()
                outcome = await ticket.outcome_or_crash()
        finally:
            audit.record("subagent-stop", status=status_after(outcome), **who)
            progress.finish(outcome)
        return outcome

    def _request_for(self, agent: str, prompt: str) -> TurnRequest:
        own, origin = self._turn.request, self._turn.origin
        return TurnRequest(
            (Text(prompt),),
            replace(origin, skills=(*own.skills, *origin.skills)),  # it drops those it cannot use
            self._options_for(agent),
            own.tools,
            ceiling=self._from_turn.authority,
            workspace=own.workspace,
        )

    def _powers(self) -> object:
        return self._from_turn.audit.agent, self._turn.request.tools

    def _options_for(self, name: str) -> Options:
        """The parent's model and tuning, unless the child's agent names its own."""
        if not (agent := (known := self._spawnable()).get(name)):
            raise MagentError(
                f"{name!r} is not an agent that can be spawned. Choose from: {', '.join(known)}.",
                "unknown_agent",
            )
        return replace(agent.options.over(self._from_turn.options), agent=name)

    @contextlib.asynccontextmanager
    async def _place_for(self, child: str) -> AsyncIterator[None]:
        """Hold one of the places that all the descendants of a root session share."""
        session, deepest = (
            self._site.session,
            self._from_turn.authority.settings.child_agent_max_depth,
        )
        if session.depth >= deepest:
            raise MagentError(
                f"Child agents may nest only {deepest} deep (child_agent_max_depth). "
                "Do this work yourself.",
                "depth_limit",
            )
        try:
            await session.root.ask(TakePlace(child))
            yield
        finally:
            session.root.tell(FreePlace(child))

    def _spawnable(self) -> dict[str, Agent]:
        known = agents(self._site.header.scope, self._from_turn.authority.paths)
        return {name: agent for name, agent in known.items() if agent.mode != "primary"}


@contextlib.asynccontextmanager
async def _kept_while_used(worktree: Worktree) -> AsyncIterator[str]:
    """Yields the folder to work in. The worktree is removed afterwards if nothing changed in it."""
    if not await worktree.exists():
        await worktree.create(holds_secrets)
    try:
        yield worktree.root
    finally:
        with contextlib.suppress(MagentError):  # then it stays, which loses nothing
            await worktree.remove_if_untouched()
