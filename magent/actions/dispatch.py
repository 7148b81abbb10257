"""Sends what a user typed to an Action or to the model."""

import re

from msgspec.structs import replace

from magent.actions.action import NAME, ActionCall
from magent.actions.registry import Registry
from magent.content.blocks import typed_text
from magent.content.events import Outcome
from magent.runtime.knowledge import library_of, skill_called
from magent.runtime.mail.handle import SessionHandle, Ticket
from magent.runtime.mail.messages import TurnRequest
from magent.runtime.session.state import SessionState


def parse(text: str) -> tuple[str, str] | None:
    """The name after a leading slash, and the argument: all the rest, line breaks included."""
    text = text.strip()
    if text.startswith("/") and (match := re.fullmatch(rf"/({NAME})(\s.*)?", text, re.S)):
        return match[1], (match[2] or "").strip()
    return None


def dispatch(registry: Registry, session: SessionHandle, request: TurnRequest) -> Ticket:
    """Unknown slash input is an ordinary prompt."""
    text = typed_text(request.blocks)
    if skill := skill_called(text):
        return session.submit(replace(request, skills=(*request.skills, skill)))
    if not (parsed := parse(text)):
        return session.submit(request)
    (name, argument), scope = parsed, session.scope
    known = registry.visible(scope).get(name)
    if not known and registry.is_complete(scope):
        return session.submit(request)

    async def run(state: SessionState, id: str) -> Outcome:
        from magent.actions.lifecycle import cancellable, invoke

        state.link.origin = request.origin or state.link.origin
        if not known or known.layer != "core":  # nothing can override a core Action
            await registry.refresh(scope, state.runtime.paths, state.link.editor)
        if not (action := registry.visible(scope).get(name)):
            return await session.submit(replace(request, part_of=id)).outcome
        with cancellable(registry, id, lambda: session.abort(id)):
            return await invoke(registry, ActionCall(action, argument, request, id), state, id)

    return session.invoke(name, run, keeps_place=bool(known and known.keeps_place))


def commands(registry: Registry, state: SessionState) -> dict[str, str]:
    """What can follow a slash in this session, with a description of each."""
    actions = {name: action.description for name, action in registry.visible(state.scope).items()}
    return actions | library_of(state).commands()
