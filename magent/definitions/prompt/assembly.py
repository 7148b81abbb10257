"""Assembles what a turn's model is told from its layers.

What depends on the prompt or on the buffer goes into the history as notes. In the system message,
each change would cost the provider's whole cache.
"""

import os
from collections.abc import Collection
from functools import partial

import msgspec
from msgspec import Struct

from magent.content.blocks import Block
from magent.content.events import MenusChanged, Notice
from magent.content.messages import Note, ToolUse
from magent.content.notes import unmarked
from magent.content.text import valid_unicode
from magent.definitions.agents.agent import Agent
from magent.definitions.agents.roster import Roster
from magent.definitions.commands.folders import commands_changed_at
from magent.definitions.files.folders import Problem
from magent.definitions.files.org import load_prompt
from magent.definitions.prompt.indexes import agent_index, skill_index
from magent.definitions.prompt.instructions import Instructions
from magent.definitions.skills.activation import (
    linked_skills,
    requested_skills,
    situation,
    verdicts,
)
from magent.definitions.skills.capabilities import Activation, Situation, hinted_at
from magent.definitions.skills.library import Library, open_library
from magent.definitions.skills.skill import Skill
from magent.ledger.model import Options
from magent.tools.kit.context import TurnContext

_PROBLEMS_SHOWN = 5


class Layer(Struct, frozen=True):
    name: str
    source: str
    text: str
    is_note: bool = False


class _HasPath(Struct):
    path: str | None = None


class Prompt:
    """Fixed for a turn. It holds no clock or random value, so that provider caches hit."""

    def __init__(
        self, layers: list[Layer], context: TurnContext, instructions: Instructions
    ) -> None:
        self.layers = [layer for layer in layers if layer.text]
        system = "\n\n".join(layer.text for layer in self.layers if not layer.is_note)
        self.system = valid_unicode(unmarked(system))
        self.notes = [_note(each.source, each.text) for each in self.layers if each.is_note]
        self._context, self._instructions = context, instructions

    async def after_tools(self, uses: list[ToolUse]) -> list[Note]:
        """Instructions that these calls brought into view."""
        texts = await self._instructions.newly_in_view(filter(None, map(_folder_touched, uses)))
        _report(self._instructions.problems, self._context)
        return [_note(path, text) for path, text in texts.items()]


def _note(source: str, text: str) -> Note:
    return Note(valid_unicode(source), valid_unicode(text))


async def assemble(
    context: TurnContext,
    agent: Agent,
    known: Roster,
    options: Options,
    blocks: tuple[Block, ...],
    skills: tuple[str, ...],
    tools: Collection[str],
) -> Prompt:
    scope, root, origin = context.thread.header.scope, context.workspace.root, context.origin
    now = situation(scope, root, origin, blocks)
    library, chosen = _skills(context, options, now, (*skills, *origin.skills), tools)
    instructions = Instructions(context)
    conventions = await instructions.at_start()
    # A turn that runs no tool never waits for another host.
    folders = () if scope.remote else map(os.path.dirname, now.files)
    nested = await instructions.newly_in_view(folders)

    layers = [
        _base(context.settings.system_prompt),
        Layer("agent", agent.path or f"prompts/agents/{agent.name}.org", agent.prompt),
        Layer("project", "prompts/project.org", load_prompt("project", root=root)),
        *(Layer("instructions", path, text) for path, text in conventions.items()),
        *(Layer("context", "magent-context-provider-functions", b) for b in origin.context_blocks),
    ]
    if "spawn_agent" in tools:
        layers.append(Layer("agent index", "agents", agent_index(known.agents.values())))
    if "read_file" in tools:
        index = skill_index(library, library.tools.intersection(tools), root, bool(scope.remote))
        layers.append(Layer("skill index", "skills", index))
    layers.append(Layer("trust", "prompts/trust.org", load_prompt("trust")))
    layers += [Layer("instructions", path, text, is_note=True) for path, text in nested.items()]
    for name, skill in chosen.items():
        place = library.place(skill, root)
        text = load_prompt("skill", name=name, folder=place, body=skill.body)
        layers.append(Layer(f"skill {name}", f"{place}/SKILL.md", text, is_note=True))
    if chosen:
        text = f"For this request only, follow these skills: {', '.join(chosen)}."
        layers.append(Layer("chosen skills", f"turn {context.turn.id}", text, is_note=True))

    _report((*known.problems, *library.problems, *instructions.problems), context)
    commands_at = commands_changed_at(scope, context.paths, context.settings)
    _refresh_menus(max(known.changed_at, library.changed_at, commands_at), context)
    return Prompt(layers, context, instructions)


def _base(custom: str | None) -> Layer:
    if custom is None:
        return Layer("system", "prompts/system.org", load_prompt("system"))
    return Layer("system", "the system_prompt setting", custom)


def _skills(
    context: TurnContext,
    options: Options,
    now: Situation,
    requested: tuple[str, ...],
    tools: Collection[str],
) -> tuple[Library, dict[str, Skill]]:
    thread, settings = context.thread, context.settings
    look = partial(open_library, thread.header.scope, context.paths, settings, context.origin)

    def active_in(library: Library) -> list[Activation]:
        hinted = hinted_at(library.capabilities.values(), now.prompt)
        judged = verdicts(library, hinted, now, tools, settings, options, thread) if hinted else []
        return [verdict for verdict in judged if verdict.state == "active"]

    library = look(quick=True)
    if not requested and not active_in(library):
        return library, {}
    library = look()  # a skill that is sent must be as it is on disk now
    inherited = context.origin.skills if thread.header.kind == "child" else ()
    skills = requested_skills(library, requested, tools, optional=inherited)
    if active := active_in(library):
        context.turn.metadata["capabilities"] = msgspec.to_builtins(active)
        skills += [skill for each in active for skill in linked_skills(library, each.name, tools)]
    return library, {skill.name: skill.called_by(now.prompt) for skill in skills}


def _folder_touched(use: ToolUse) -> str | None:
    if not use.result or use.result.error or use.kind not in ("read", "edit", "search"):
        return None
    try:
        path = msgspec.json.decode(use.call.arguments, type=_HasPath).path
    except msgspec.DecodeError:
        return None
    return path if use.kind == "search" or not path else os.path.dirname(path)


def _report(problems: Collection[Problem], context: TurnContext) -> None:
    """Name each file that cannot be used, once in a session."""
    if not problems or context.thread.header.kind != "chat":
        return
    told = context.thread.note("definition_problems", list[str]) or []
    if news := sorted(set(map(str, problems)).difference(told)):
        context.thread.set_note("definition_problems", told + news)
        for problem in news[:_PROBLEMS_SHOWN]:
            context.user.show(Notice(f"Skipped {problem}."))
        if unshown := len(news[_PROBLEMS_SHOWN:]):
            context.user.show(Notice(f"Skipped {unshown} more: see /skills and `magent agents`."))


def _refresh_menus(changed_at: float, context: TurnContext) -> None:
    thread, number = context.thread, context.turn.id
    since = thread.turns[number - 2].created_at if number > 1 else thread.header.created_at
    if changed_at > since:
        context.user.show(MenusChanged())
