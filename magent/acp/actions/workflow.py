"""An Elisp Workflow: a generator in Emacs, which is resumed here one Step at a time."""

import functools
from typing import Any

import msgspec

from magent.acp.actions import wire
from magent.acp.blocks import to_blocks
from magent.acp.connection import Connection
from magent.actions.action import Action
from magent.actions.invocation import Cancel, Invocation
from magent.actions.isolated import status_of
from magent.actions.steps import CallbackError, Ended, ProcessError, StepError
from magent.actions.steps.agent import ModelOptions
from magent.config.errors import MagentError
from magent.content.blocks import Resource, typed_text
from magent.content.events import Outcome
from magent.editor.protocol import ClientGone, EditorError
from magent.runtime.mail.questions import Describe


class ElispWorkflow:
    def __init__(self, connection: Connection, id: int) -> None:
        self._connection, self.id = connection, id

    async def __call__(self, invocation: Invocation) -> str | None:
        return await _Driver(self._connection, invocation).run(self.id)


def as_action(connection: Connection, registration: wire.Registration) -> Action:
    fields = msgspec.structs.asdict(registration)
    return Action(workflow=ElispWorkflow(connection, fields.pop("id")), **fields)


class _Driver:
    def __init__(self, connection: Connection, invocation: Invocation) -> None:
        self._connection, self._invocation = connection, invocation

    async def run(self, id: int) -> str | None:
        invocation, on_close = self._invocation, self._connection.on_close
        on_close.append(abort := functools.partial(invocation.receive, Cancel()))
        invocation.on_end.append(lambda outcome: on_close.remove(abort))
        if invocation.call.typed:  # otherwise the answer to Emacs's request tells it
            invocation.on_end.append(self._tell_end)
        step = await self._ask("start", wire.Step, id=id, **await self._introduction())
        while not isinstance(step, wire.Done):
            if isinstance(step, wire.AnswerStep):
                await self._answer(step)
            try:
                report = {"result": await self._perform(step)}
            except StepError as error:
                full = error.result if isinstance(error, ProcessError) else None
                report = {"error": str(error), "code": error.code, "result": full}
            step = await self._ask("resume", wire.Step, **report)
        return step.text

    async def _perform(self, step: wire.ProcessStep | wire.AgentStep | wire.CallbackStep) -> Any:
        invocation = self._invocation
        match step:
            case wire.ProcessStep():
                return await invocation.process(**msgspec.structs.asdict(step))
            case wire.AgentStep():
                options = self._model_options(step)
                return await invocation.agent_turn(step.label, step.prompt, step.tools, **options)
            case wire.CallbackStep():
                start = functools.partial(self._callback, step.label)
                await invocation.callback(step.label, start, input=step.input, describe=str)
        return None  # a callback's value stays in Emacs

    async def _answer(self, step: wire.AnswerStep) -> None:
        options = self._model_options(step)
        try:
            await self._invocation.answer(step.prompt, step.tools, label=step.label, **options)
        except Ended:
            await self._ask("close", Any)  # an error in its clean-up fails the invocation
            raise

    async def _callback(self, label: str) -> str:
        report: wire.CallbackReport = await self._ask("callback", wire.CallbackReport)
        if report.status == "cancelled":
            self._invocation.cancel()
        if report.status == "failed":
            raise CallbackError(f"{label}: {report.error}", "callback", report.output)
        return report.output

    def _model_options(self, step: wire.AgentStep) -> ModelOptions:
        snapshots = [Resource(snapshot.uri, snapshot.text) for snapshot in step.snapshots]
        return ModelOptions(
            agent=step.agent,
            model=step.context.model,
            effort=step.effort,
            thinking=step.thinking,
            skills=step.skills,
            append_argument=step.append_argument,
            resources=[*snapshots, *(to_blocks(step.resources) if step.resources else ())],
            origin=step.context.over(self._invocation.origin),
        )

    async def _introduction(self) -> dict[str, Any]:
        invocation = self._invocation
        header = (await invocation.session.ask(Describe())).header
        blocks = invocation.request.blocks
        return {
            "typed": invocation.call.typed,
            "argument": invocation.argument,
            "rawInput": typed_text(blocks),
            "directory": invocation.directory,
            "root": header.scope.root,
            "session": header.id,
            "parent": header.parent_id if header.kind == "action" else None,
            "buffer": invocation.origin.buffer,
            "resources": [
                {"type": "resource", "resource": {"uri": block.uri, "text": block.text}}
                for block in blocks
                if isinstance(block, Resource)
            ],
        }

    async def _ask(self, method: str, returns: Any, **params: Any) -> Any:
        """No deadline: a Workflow may be asking the user something."""
        params["handle"] = self._invocation.call.handle
        try:
            answer = await self._connection.peer.request(f"_magent/workflow/{method}", params)
            return msgspec.convert(answer, returns)
        except EditorError as error:
            if isinstance(error, ClientGone) or error.code == "cancelled":
                self._invocation.cancel()
            raise
        except msgspec.ValidationError as error:
            name = self._invocation.action.name
            raise MagentError(
                f"A Step of /{name} has a bad argument: {error}.", "invalid"
            ) from None

    def _tell_end(self, outcome: Outcome) -> None:
        ending = {"status": status_of(outcome), "text": outcome.text or None}
        handle = self._invocation.call.handle
        self._connection.peer.notify("_magent/workflow/end", {"handle": handle, **ending})
