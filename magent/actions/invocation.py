"""One run of an Action: what its Workflow is given, and the Steps that it can take."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NoReturn, TypeVar, Unpack, assert_never

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.actions.action import ActionCall
from magent.actions.steps import AgentError, CallbackError, Ended, ProcessResult, StepError
from magent.actions.steps.agent import ModelOptions, turn_request
from magent.actions.steps.process import failure, run_argv
from magent.actions.steps.reports import StepReports
from magent.actions.venue import Venue
from magent.content.blocks import Block
from magent.content.events import Notice, Outcome
from magent.ledger.model import Options
from magent.permissions.authority import Authority
from magent.runtime.mail.requests import Chore, TurnRequest

T = TypeVar("T")


class Cancel(Struct, frozen=True):
    """End it, and all that it started."""


class ReportProgress(Struct, frozen=True):
    text: str


InvocationMessage = Cancel | ReportProgress


class Invocation:
    def __init__(self, call: ActionCall, venue: Venue) -> None:
        self.call, self.venue, self.session, self.user = call, venue, venue.session, venue.user
        self.action, self.argument, self.request = call.action, call.argument, call.request
        self.directory = call.directory or venue.session.scope.directory
        self.origin = call.request.origin or venue.user.origin
        self.outcome: Outcome | None = None
        self.on_end: list[Callable[[Outcome], None]] = []
        self._task = trio.lowlevel.current_task()

    def receive(self, message: InvocationMessage) -> None:
        match message:
            case Cancel():
                self.session.abort(self.venue.id)
            case ReportProgress(text):
                self.progress(text)
            case _:
                assert_never(message)

    def claim(self, outcome: Outcome) -> Outcome:
        """Settle the result, unless it is settled already. Return the one that stands."""
        self.outcome = self.outcome or outcome
        return self.outcome

    def cancel(self) -> NoReturn:
        self.claim(Outcome("interrupted"))
        raise Ended

    def progress(self, message: str) -> None:
        self.user.show(Notice(message))
        self.call.observer({"type": "progress", "text": message})

    async def process(
        self,
        label: str,
        argv: Sequence[str],
        *,
        directory: str = "",
        environment: Mapping[str, str | None] = {},
        inherited: Mapping[str, str] | None = None,
        timeout: float | None = None,
        check: bool = True,
        record_command: bool = True,
        record_output: bool = True,
    ) -> ProcessResult:
        """Run `argv` on this host. `environment` overrides `inherited`, and None unsets."""
        self._check_open()
        settings, directory = self.venue.settings, os.path.join(self.directory, directory)
        if inherited is None:
            inherited = self.venue.runtime.command_environment(self.user.origin, settings)
        merged = {k: v for k, v in {**inherited, **environment}.items() if v is not None}
        seconds = settings.action_process_timeout if timeout is None else timeout
        command = {"argv": list(argv)} if record_command else {}
        with self._step(label, "process", **command, variables=list(environment)) as record:
            result = await run_argv(label, argv, directory, merged, seconds)
            record |= {"exit_status": result.exit_status, "duration_ms": result.duration_ms}
            if record_output:
                record |= {"stdout": result.stdout, "stderr": result.stderr}
            if check and result.exit_status:
                raise failure(result, record_output)
        return result

    async def callback(
        self,
        label: str,
        start: Callable[[], Awaitable[T]],
        *,
        input: str | None = None,
        describe: Callable[[T], str | None] = lambda value: None,
    ) -> T:
        """Await other work as a Step. Of its value, only what `describe` returns is stored."""
        self._check_open()
        with self._step(label, "callback", **({"input": input} if input else {})) as record:
            try:
                value = await start()
            except StepError as error:
                if isinstance(error.result, str):
                    record["output"] = error.result
                raise
            except Exception as error:
                raise CallbackError(f"{label}: {error}", "callback") from error
            if output := describe(value):
                record["output"] = output
        return value

    async def agent_turn(
        self, label: str, prompt: str, tools: Sequence[str] = (), **options: Unpack[ModelOptions]
    ) -> str:
        """A model turn that is not streamed, and that later turns do not see.

        From a task of the Workflow's own nursery it gets a child session, and runs in parallel.
        """
        self._check_open()
        with self._step(label, "agent", prompt=prompt) as record:
            request = await turn_request(self.venue, self.call, label, prompt, tools, options)
            if trio.lowlevel.current_task() is self._task:
                outcome = await self._submit(replace(request, hidden=True, in_context=False))
            else:
                outcome = await self.venue.run_in_child(label, request)
            if outcome.status == "failed":
                raise AgentError(f"{label}: {outcome.text}", outcome.code or "agent", outcome)
            if outcome.status != "completed":
                self.cancel()
            record["output"] = outcome.text
        return outcome.text

    async def answer(
        self,
        prompt: str,
        tools: Sequence[str] = (),
        *,
        label: str = "Answer",
        **options: Unpack[ModelOptions],
    ) -> NoReturn:
        """End with a model turn, streamed to the user. The Workflow does not go on."""
        self._check_open()
        with self._step(label, "answer", prompt=prompt) as record:
            request = await turn_request(self.venue, self.call, label, prompt, tools, options)
            outcome = self.claim(await self._submit(request))
            if outcome.status == "failed":
                record["error"] = outcome.text
            elif outcome.status != "completed":
                raise Ended
        raise Ended

    async def end_with(self, chore: Chore) -> None:
        """End with the chore's answer. It runs as a turn, with no other beside it."""
        self._check_open()
        self.claim(await self._submit(replace(self.request, chore=chore, in_context=False)))

    async def end_with_prompt(
        self, *blocks: Block, agent: str | None = None, ceiling: Authority | None = None
    ) -> NoReturn:
        """End with an ordinary turn. It has all of its agent's tools, where a Step lists them."""
        typed = self.request
        request = replace(
            typed,
            blocks=(*blocks, *self.call.attachments),
            options=Options(agent=agent).over(typed.options),
            ceiling=ceiling or typed.ceiling,
            part_of=self.venue.id,
            metadata=typed.metadata | {"action": self.action.name},
        )
        self.claim(await self.session.submit(request).outcome)
        raise Ended

    def _step(self, label: str, kind: str, **known: Any) -> AbstractContextManager[dict[str, Any]]:
        room = self.venue.settings.action_step_output_max_chars
        return StepReports(self.call, self.venue.log, self.user, room).step(label, kind, **known)

    async def _submit(self, request: TurnRequest) -> Outcome:
        session = self.session
        ticket = session.submit(replace(request, part_of=self.venue.id))
        outcome = Outcome("interrupted")
        try:
            outcome = await ticket.outcome
        finally:
            if outcome.status != "completed":
                session.abort(ticket.id)  # it and what it started, and nothing else
        return outcome

    def _check_open(self) -> None:
        if self.outcome:
            raise Ended
