"""Child agents: each is a job whose work is one turn in a child session."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Literal

import trio
from msgspec.structs import replace

from actors.mailbox import ActorDead
from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.blocks import Text
from magent.content.events import Event, Notice, Outcome, ToolChanged, ToolOutput
from magent.content.text import one_line, printable
from magent.definitions.agents.roster import Agent, agents
from magent.ledger.model import Options
from magent.ledger.thread import Thread
from magent.permissions.audit import AuditEvent
from magent.runtime.jobs.hosting import ancestry, new_child, open_child, outcome_of
from magent.runtime.mail.messages import TurnRequest
from magent.tools.calls.auditing import audit
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.jobs import Job, RunningJob, status_after

if TYPE_CHECKING:
    from magent.runtime.session.state import SessionState


class ChildAgents:
    """Starts the children of one turn, with no more than that turn may do itself."""

    def __init__(self, state: "SessionState", request: TurnRequest, options: Options) -> None:
        self._state, self._request, self._options = state, request, options

    def agents(self) -> dict[str, str]:
        return {name: agent.description for name, agent in self._spawnable().items()}

    def has_job_tools(self, call: Call) -> bool:
        listed = self._request.tools is None or "wait_agent" in self._request.tools
        return listed and call.context.authority.offers("agent")

    async def spawn(self, call: Call, agent: str, prompt: str, name: str, isolated: bool) -> Job:
        name = name or f"{agent}-{len(self._state.jobs.all()) + 1}"  # approvals tell them apart
        thread = new_child(self._state, name)
        thread.header.options = self._options_for(agent)
        job = self._state.jobs.new(name, agent=agent, session_id=thread.id, isolated=isolated)
        await self._start(call, job, thread, prompt)
        return job

    async def send(self, call: Call, job: Job, message: str) -> Literal["steered", "resumed"]:
        assert job.session_id
        if run := self._state.jobs.runs.get(job.id):
            if run.started_with != self._powers(call):
                raise MagentError(
                    f"{job.id} was started with other permissions than yours, so you cannot "
                    "steer it. Wait for it to finish, then send the message.",
                    "denied",
                )
            session = self._state.runtime.sessions.get(job.session_id)
            with contextlib.suppress(ActorDead):
                if session and await session.steer((Text(message),)):
                    return "steered"
            await run.ended.wait()  # its turn was just ending
        await self._start(call, job, job.session_id, message)
        return "resumed"

    async def _start(self, call: Call, job: Job, thread: Thread | str, prompt: str) -> None:
        """Return once the child has its prompt, so that a message can follow at once."""
        assert job.agent and job.session_id
        context, submitted = call.context, trio.Event()
        skills = (*self._request.skills, *context.origin.skills)
        request = TurnRequest(
            (Text(prompt),),
            replace(context.origin, skills=skills),  # it leaves out those that it cannot use
            self._options_for(job.agent),
            self._request.tools,
            ceiling=context.authority,
            workspace=self._request.workspace,
        )

        async def work(run: RunningJob) -> Outcome:
            progress, outcome = _Progress(job, run, call), Outcome("interrupted")
            async with held_by_job:
                held_by_job.callback(submitted.set)
                held_by_job.callback(lambda: progress.finish(outcome))
                progress.begin()
                async with open_child(self._state, thread, job.name, progress.show) as session:
                    ticket = session.submit(request)
                    submitted.set()
                    outcome = await outcome_of(ticket)
            return outcome

        async with contextlib.AsyncExitStack() as held:
            held.enter_context(self._place_for(job.session_id))
            if job.isolated:
                folder = await held.enter_async_context(_worktree_for(context, job))
                request = replace(request, workspace=folder)
            self._state.jobs.start(job, context, work).started_with = self._powers(call)
            held_by_job = held.pop_all()
        await submitted.wait()

    def _powers(self, call: Call) -> object:
        return call.context.agent, self._request.tools

    def _options_for(self, name: str) -> Options:
        """The parent's model and tuning, unless the child's agent names its own."""
        if not (agent := (known := self._spawnable()).get(name)):
            raise MagentError(
                f"{name!r} is not an agent that can be spawned. Choose from: {', '.join(known)}.",
                "unknown_agent",
            )
        return replace(agent.options.over(self._options), agent=name)

    @contextlib.contextmanager
    def _place_for(self, session_id: str) -> Iterator[None]:
        """Hold one of the places that all the descendants of a root session share."""
        line = ancestry(self._state)
        live, settings = line[-1].jobs.descendants, self._state.settings
        if sum(each.thread.id in live for each in line) >= settings.child_agent_max_depth:
            raise MagentError(
                f"Child agents may nest only {settings.child_agent_max_depth} deep "
                "(child_agent_max_depth). Do this work yourself.",
                "depth_limit",
            )
        if len(live) >= settings.max_live_children:
            raise MagentError(
                f"{len(live)} child agents are running, which is the limit (max_live_children). "
                "Wait for one or close one, then try again.",
                "child_limit",
            )
        live.add(session_id)
        try:
            yield
        finally:
            live.remove(session_id)

    def _spawnable(self) -> dict[str, Agent]:
        known = agents(self._state.scope, self._state.runtime.paths)
        return {name: agent for name, agent in known.items() if agent.mode != "primary"}


@contextlib.asynccontextmanager
async def _worktree_for(context: TurnContext, job: Job) -> AsyncIterator[Scope]:
    from magent.tools.jobs.worktrees import worktree_of

    worktree = await worktree_of(context, job)
    if not await worktree.exists():
        await worktree.create()
    try:
        yield Scope(context.workspace.remote + worktree.root, is_project=True)
    finally:
        with contextlib.suppress(MagentError):  # then it stays, which loses nothing
            await worktree.remove_if_untouched()


class _Progress:
    """Shows what a child does, a line at a time, in the calls that started it and wait for it."""

    def __init__(self, job: Job, run: RunningJob, call: Call) -> None:
        self._job, self._run, self._call = job, run, call

    def begin(self) -> None:
        self._audit("subagent-start")

    def show(self, event: Event) -> None:
        match event:
            case ToolChanged(use, "in-progress"):
                self._say(use.title)
            case Notice(text):
                self._say(text)

    def finish(self, outcome: Outcome) -> None:
        status = status_after(outcome)
        self._audit("subagent-stop", status=status)
        ending = f"failed: {outcome.text}" if status == "failed" else status
        self._say(ending)
        if status != "cancelled" and self._call.context.thread.header.status != "active":
            self._call.context.user.show(Notice(f"{self._job.id} ({self._job.name}) {ending}"))

    def _audit(self, event: AuditEvent, **fields: str) -> None:
        job = self._job
        audit(self._call.context, event, subagent_id=job.session_id, agent=job.agent, **fields)

    def _say(self, text: str) -> None:
        text = printable(one_line(text, 200))
        self._run.activity = text
        self._run.tell_watchers(f"{self._job.name}: {text}\n".encode())
        context = self._call.context
        if context.turn.status == "in-progress":  # a client forgets the calls of an ended turn
            context.user.show(ToolOutput(self._call.use.call.id, f"{text}\n"))
