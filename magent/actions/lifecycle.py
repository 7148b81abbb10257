"""From a call to its one result."""

import contextlib
import math
from collections.abc import Callable, Iterator

from magent.actions.action import Action, ActionCall
from magent.actions.invocation import Invocation
from magent.actions.registry import Registry
from magent.actions.steps import Ended
from magent.config.errors import MagentError, first_cause
from magent.content.events import Outcome
from magent.editor.protocol import Editor
from magent.runtime.session.state import SessionState
from magent.runtime.turn.submission import QueuedTurn


async def preflight(action: Action, editor: Editor | None) -> None:
    """Raise, before any session is made, if `action` lacks an Emacs feature."""
    if action.requires:
        from magent.editor.actions import Require

        if not editor:
            features = ", ".join(action.requires)
            raise MagentError(f"/{action.name} needs Emacs, with {features}.", "editor_gone")
        await editor.ask(Require(action.requires), math.inf)


@contextlib.contextmanager
def cancellable(registry: Registry, handle: str, cancel: Callable[[], None]) -> Iterator[None]:
    """Let the client end this call by its handle."""
    registry.running[handle] = cancel
    try:
        yield
    finally:
        del registry.running[handle]


@contextlib.contextmanager
def occupying(state: SessionState, action: Action) -> Iterator[None]:
    """A conversation runs one Action at a time. Those that are only a turn wait like a prompt."""
    if action.keeps_place and action.layer == "core":
        yield
        return
    if state.action:
        raise MagentError(f"/{state.action} is still running here. Wait, or cancel it.", "busy")
    state.action = action.name
    try:
        yield
    finally:
        state.action = None


async def invoke(registry: Registry, call: ActionCall, state: SessionState, id: str) -> Outcome:
    """Carry out `call` for the conversation `state`: in it, or in a session beside it."""
    with occupying(state, call.action):
        await preflight(call.action, state.link.editor)
        if call.action.policy == "current":
            return await perform(registry, call, state, id)
        from magent.actions.isolated import run_beside

        return await run_beside(registry, call, state)


async def perform(registry: Registry, call: ActionCall, state: SessionState, id: str) -> Outcome:
    """Run the Workflow. Its result is claimed before any clean-up, which can only fail it."""
    invocation, outcome = Invocation(id, call, state, registry), Outcome("interrupted")
    registry.invocations[call.handle] = invocation
    try:
        try:
            await _run(invocation)
        except* Ended:
            pass
        outcome = invocation.claim(outcome)
    except Exception as error:
        outcome = _failed(call.action, invocation.outcome, error)
    finally:
        del registry.invocations[call.handle]
        try:
            invocation.activity.close(outcome)
        except MagentError as error:
            outcome = _failed(call.action, outcome, error)
        for listener in invocation.on_end:
            listener(outcome)
    return outcome


def _failed(action: Action, claimed: Outcome | None, error: Exception) -> Outcome:
    """An error spoils a success, but never replaces an earlier failure or a cancellation."""
    failure = Outcome.of_failure(error)
    if claimed and claimed.status != "completed":
        return claimed
    if failure.code == "internal" and action.layer not in ("core", "builtin"):
        text = f"The Workflow of /{action.name} raised {first_cause(error)!r}. See magent.log."
        return Outcome("failed", text, "workflow")
    return failure


async def _run(invocation: Invocation) -> None:
    text = await invocation.action.workflow(invocation)
    if not isinstance(text, str | None):
        name, kind = invocation.action.name, type(text).__name__
        raise MagentError(f"The Workflow of /{name} must return text or None, not {kind}.")

    async def say(state: SessionState, submission: QueuedTurn) -> str:
        return text or ""

    await invocation.exclusively(say)
