"""Sends what a user typed to an Action or to the model."""

from magent.actions.invocation import Invocation
from magent.actions.registry import Registry
from magent.content.blocks import typed_text
from magent.content.events import Outcome
from magent.runtime.handle import Session, Ticket
from magent.runtime.messages import TurnRequest
from magent.runtime.state import SessionState
from magent.runtime.submission import Submission


def dispatch(registry: Registry, session: Session, request: TurnRequest) -> Ticket:
    if not (parsed := registry.parse(typed_text(request.blocks), session.scope)):
        return session.submit(request)
    action, argument = parsed

    async def run(state: SessionState, id: str) -> Outcome:
        invocation = Invocation(id, argument, request, state, registry)
        text = await action.workflow(invocation)

        async def say(state: SessionState, submission: Submission) -> str:
            return text or ""

        if not invocation.outcome:
            await invocation.exclusively(say)
        return invocation.outcome or Outcome("completed")

    return session.invoke(action.name, run)


def commands(registry: Registry, state: SessionState) -> dict[str, str]:
    """What can follow a slash in this session, with a description of each."""
    return {name: action.description for name, action in registry.visible(state.scope).items()}
