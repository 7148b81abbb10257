"""Sends what a user typed to an Action or to the model, and starts Actions."""

import functools
import re
from collections.abc import Awaitable, Callable

from msgspec import Struct
from msgspec.structs import replace

from magent.actions import builtin, isolated
from magent.actions.action import Action, ActionCall
from magent.actions.lifecycle import perform, preflight
from magent.actions.near_misses import hold_back
from magent.actions.prompt_commands import markdown_action, mcp_action
from magent.actions.registry import Registry
from magent.actions.running import RunningActions
from magent.actions.venue import Venue
from magent.config.discovery import import_all
from magent.content.blocks import typed_text
from magent.content.events import Notice, Outcome
from magent.definitions.commands.folders import TYPED_NAME
from magent.definitions.skills.skill import is_skill_name
from magent.runtime.action_log import ActionLog
from magent.runtime.jobs.hosting import open_child
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.handle import SessionHandle, Ticket
from magent.runtime.mail.parent import Parent
from magent.runtime.mail.questions import Describe, ListMcpPrompts, ListSkillCommands, Occupy
from magent.runtime.mail.requests import TurnRequest
from magent.runtime.runtime import Runtime
from magent.tools.catalog import is_from_server
from magent.tools.plan.proposal import AWAITS, says_go_ahead


def parse(text: str) -> tuple[str, str] | None:
    """The name after a leading slash, and the argument: all the rest, line breaks included."""
    text = text.strip()
    if text.startswith("/") and (match := re.fullmatch(rf"/({TYPED_NAME})(\s.*)?", text, re.S)):
        return match[1], (match[2] or "").strip()
    return None


class Dispatcher:
    """One client's way in. Its Emacs's Actions, and those that it has running, are its own."""

    def __init__(self, runtime: Runtime, on_change: Callable[[], None] = lambda: None) -> None:
        built_in = (action for module in import_all(builtin) for action in module.ACTIONS)
        self.runtime, self.running = runtime, RunningActions()
        self.registry = Registry(built_in, runtime.paths, markdown_action, on_change)

    def dispatch(self, session: SessionHandle, request: TurnRequest) -> Ticket:
        """Slash input that resembles no command is an ordinary prompt."""
        text = typed_text(request.blocks)
        if says_go_ahead(text) and self.runtime.store.note(session.id, AWAITS, bool):
            text = "/go-ahead"
        if skill := _skill_called(text):
            return session.submit(replace(request, skills=(*request.skills, skill)))
        if not (parsed := parse(text)):
            return session.submit(request)
        known = self.registry.visible(session.scope).get(parsed[0])
        # A name that no Action can have ends as a prompt, which must not be overtaken.
        keeps_place = known.keeps_place if known else self.registry.is_complete(session.scope)
        typed = _Pending(self, session, functools.partial(self._run_typed, *parsed, request))
        return session.invoke(parsed[0], typed, request.origin, keeps_place)

    def start_in_chat(self, chat: SessionHandle, call: ActionCall) -> Ticket:
        pending = _Pending(self, chat, functools.partial(self._run_in_chat, call))
        return chat.invoke(call.action.name, pending, keeps_place=call.action.keeps_place)

    async def run_alone(self, session: SessionHandle, call: ActionCall) -> Outcome:
        """Carry out `call` in `session`, which was made for it."""
        work = functools.partial(isolated.perform_recorded, call, running=self.running)
        return await session.invoke(
            call.action.name, _Pending(self, session, work)
        ).outcome_or_crash()

    async def commands(self, session: SessionHandle) -> dict[str, str]:
        """What can follow a slash in this session, with a description of each."""
        skills = await session.ask(ListSkillCommands())
        prompts = await session.ask(ListMcpPrompts())
        actions = self.registry.visible(session.scope)
        return {name: action.description for name, action in actions.items()} | prompts | skills

    async def _run_typed(
        self, name: str, argument: str, request: TurnRequest, venue: Venue
    ) -> Outcome:
        actions = self.registry.visible(venue.session.scope)
        if name not in actions or actions[name].layer != "core":  # nothing overrides a core Action
            await venue.refresh_registry()
            actions = self.registry.visible(venue.session.scope)
        action = actions.get(name) or (mcp_action(name) if is_from_server(name) else None)
        if not action:
            commands = await self.commands(venue.session)
            if f"${name}" in commands:  # as Claude Code calls a skill
                request = replace(request, skills=(*request.skills, name))
            elif not (action := _by_other_spelling(name, actions)):
                hold_back(name, argument, commands, venue)
        if not action:
            return await venue.session.submit(replace(request, part_of=venue.id)).outcome
        return await self._run_in_chat(ActionCall(action, argument, request, venue.id), venue)

    async def _run_in_chat(self, call: ActionCall, venue: Venue) -> Outcome:
        action = call.action
        # A chat runs one Action at a time, but those that are only a turn wait like a prompt.
        if not (action.keeps_place and action.layer == "core"):
            await venue.session.ask(Occupy(venue.id, action.name))
        await preflight(action, venue.user.editor)
        if action.policy == "current":
            return await perform(call, venue, self.running)
        return await self._run_beside(call, venue)

    async def _run_beside(self, call: ActionCall, venue: Venue) -> Outcome:
        """Run isolated, in sight of the chat's client. The chat keeps only a pointer."""
        chat, outcome = (await venue.session.ask(Describe())).header, Outcome("interrupted")
        thread = isolated.new_thread(self.runtime.store, call, chat.scope, chat)
        listener = isolated.watched(self.running, venue.user.show)
        parent = Parent(venue.session, venue.user.link, call.action.name, listener)
        try:
            async with open_child(self.runtime, parent, thread) as session:
                outcome = await self.run_alone(session, call)
        finally:
            pointer = isolated.pointer_to(thread.header, outcome)
            venue.log.add_exchange(call.request.blocks, pointer)
            venue.user.show(Notice(pointer))
        return outcome


class _Pending(Struct, frozen=True):
    """An invocation on its way to the session that will own it."""

    dispatcher: Dispatcher
    session: SessionHandle
    work: Callable[[Venue], Awaitable[Outcome]]

    async def run(self, id: str, user: SubmissionLink, log: ActionLog) -> Outcome:
        runtime, registry = self.dispatcher.runtime, self.dispatcher.registry
        return await self.work(Venue(runtime, registry, self.session, id, user, log))


def _by_other_spelling(name: str, actions: dict[str, Action]) -> Action | None:
    """Codex's `/prompts:ship`, or `/ship` for `/git:ship` if no other folder has one."""
    in_folders = [action for full, action in actions.items() if full.endswith(f":{name}")]
    return in_folders[0] if len(in_folders) == 1 else actions.get(name.removeprefix("prompts:"))


def _skill_called(text: str) -> str | None:
    """The name in a prompt that starts with `/$name`."""
    words = text.split(maxsplit=1)
    name = words[0].removeprefix("/$") if words and words[0].startswith("/$") else ""
    return name if is_skill_name(name) else None
