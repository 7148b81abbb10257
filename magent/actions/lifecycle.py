"""From a call to its one result."""

import math

from magent.actions.action import Action, ActionCall
from magent.actions.invocation import Invocation
from magent.actions.running import RunningActions
from magent.actions.steps import Ended
from magent.actions.venue import Venue
from magent.config.errors import MagentError, first_cause
from magent.content.events import Outcome
from magent.editor.actions import Require
from magent.editor.protocol import Editor
from magent.runtime.mail.requests import Say


async def preflight(action: Action, editor: Editor | None) -> None:
    """Raise, before any session is made, if `action` lacks an Emacs feature."""
    if action.requires:
        if not editor:
            features = ", ".join(action.requires)
            raise MagentError(f"/{action.name} needs Emacs, with {features}.", "editor_gone")
        await editor.ask(Require(action.requires), math.inf)


async def perform(call: ActionCall, venue: Venue, running: RunningActions) -> Outcome:
    """Run the Workflow. Its result is claimed before any clean-up, which can only fail it."""
    invocation, outcome = Invocation(call, venue), Outcome("interrupted")
    try:
        try:
            with running.begun(invocation):
                await _run(invocation)
        except* Ended:
            pass
        outcome = invocation.claim(outcome)
    except Exception as error:
        outcome = _failed(call.action, invocation.outcome, error)
    finally:
        try:
            venue.log.close(outcome)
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
    await invocation.end_with(Say(text or ""))
