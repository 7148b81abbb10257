"""One run of an Action: what its Workflow is given, and the Steps that it can take.

Every start-up imports this file, so each kind of Step imports its machinery at first use.
"""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn, TypeVar, Unpack

import trio
from msgspec.structs import replace

from magent.actions.action import ActionCall
from magent.actions.activity import Activity
from magent.actions.steps import AgentError, CallbackError, Ended, ProcessResult, StepError
from magent.content.events import Notice, Outcome
from magent.runtime.mail.messages import TurnRequest
from magent.runtime.session.state import SessionState
from magent.runtime.turn.submission import QueuedTurn

if TYPE_CHECKING:
    from magent.actions.agent_step import ModelOptions
    from magent.actions.registry import Registry

T = TypeVar("T")


class Invocation:
    def __init__(
        self, id: str, call: ActionCall, state: SessionState, registry: "Registry"
    ) -> None:
        self.id, self.call, self.state, self.registry = id, call, state, registry
        self.action, self.argument, self.request = call.action, call.argument, call.request
        self.directory = call.directory or state.scope.directory
        self.activity = Activity(state, call)
        self.outcome: Outcome | None = None
        self.on_end: list[Callable[[Outcome], None]] = []
        self.origin = call.request.origin or state.origin
        self._task = trio.lowlevel.current_task()

    def claim(self, outcome: Outcome) -> Outcome:
        """Settle the result, unless it is settled already. Return the one that stands."""
        self.outcome = self.outcome or outcome
        return self.outcome

    def cancel(self) -> NoReturn:
        self.claim(Outcome("interrupted"))
        raise Ended

    def progress(self, message: str) -> None:
        self.state.link.show(Notice(message))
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
        from magent.actions.process_step import failure, run_argv

        self._check_open()
        settings, directory = self.state.settings, os.path.join(self.directory, directory)
        if inherited is None:
            inherited = self.state.command_environment(settings)
        merged = {k: v for k, v in {**inherited, **environment}.items() if v is not None}
        seconds = settings.action_process_timeout if timeout is None else timeout
        command = {"argv": list(argv)} if record_command else {}
        with self.activity.step(label, "process", **command, variables=list(environment)) as record:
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
        with self.activity.step(label, "callback", **({"input": input} if input else {})) as record:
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
        self, label: str, prompt: str, tools: Sequence[str] = (), **options: "Unpack[ModelOptions]"
    ) -> str:
        """A model turn that is not streamed, and that later turns do not see.

        From a task of the Workflow's own nursery it gets a child session, and runs in parallel.
        """
        from magent.actions.agent_step import turn_request
        from magent.runtime.jobs.hosting import run_in_child

        self._check_open()
        with self.activity.step(label, "agent") as record:
            request = await turn_request(self, label, prompt, tools, options)
            if trio.lowlevel.current_task() is self._task:
                outcome = await self._submit(replace(request, hidden=True, in_context=False))
            else:
                outcome = await run_in_child(self.state, label, request)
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
        **options: "Unpack[ModelOptions]",
    ) -> NoReturn:
        """End with a model turn, streamed to the user. The Workflow does not go on."""
        from magent.actions.agent_step import turn_request

        self._check_open()
        self.claim(await self._submit(await turn_request(self, label, prompt, tools, options)))
        raise Ended

    async def exclusively(self, work: Callable[[SessionState, QueuedTurn], Awaitable[str]]) -> None:
        """End with the text that `work` returns. It runs as a turn, with no other beside it."""
        self._check_open()
        self.claim(await self._submit(replace(self.request, instead=work, in_context=False)))

    async def _submit(self, request: TurnRequest) -> Outcome:
        session = self.state.handle
        ticket = session.submit(replace(request, part_of=self.id))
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
