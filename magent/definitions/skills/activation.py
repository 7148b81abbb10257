"""Chooses a turn's skills: those that were asked for, then those of its active capabilities."""

import os
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from magent.config.errors import MagentError
from magent.config.scope import Scope, tramp_prefix
from magent.config.settings import Settings
from magent.content.blocks import Block, Resource, typed_text
from magent.definitions.skills.capabilities import Activation, Capability, Situation, judge
from magent.definitions.skills.library import Library
from magent.definitions.skills.skill import Skill
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.ledger.thread import Thread

OVERRIDES = "capability_overrides"  # a session's note: capability name -> on or off


def situation(scope: Scope, root: str, origin: Origin, blocks: tuple[Block, ...]) -> Situation:
    """Its files are the prompt's attachments and the origin buffer's, on the project's host."""
    buffer, remote = origin.buffer, scope.remote
    names = [
        unquote(block.uri.removeprefix("file://").partition("#")[0])
        for block in blocks
        if isinstance(block, Resource) and block.uri.startswith("file://")
    ]
    if buffer and buffer.file:
        names.append(buffer.file)
    files = [n.removeprefix(remote) for n in names if tramp_prefix(n) == remote and "\0" not in n]
    return Situation(
        prompt=typed_text(blocks),
        modes=(buffer.mode, *buffer.parent_modes) if buffer else (),
        features=origin.features,
        files=tuple(files if remote else map(os.path.realpath, files)),
        root=root,
    )


def requested_skills(
    library: Library, names: Iterable[str], tools: Collection[str], optional: Collection[str] = ()
) -> list[Skill]:
    """Raises if one cannot be used, unless it is `optional`: then it is left out."""
    unusable = set(optional) - {skill.name for skill in _usable(library, optional, tools)}
    skills = [library.skill(name) for name in dict.fromkeys(names) if name not in unusable]
    for skill in skills:
        if missing := skill.missing_tools(tools):
            raise MagentError(
                f"The skill {skill.name!r} needs {', '.join(missing)}, which this turn does not "
                "have. Use another agent, or attach Emacs if it is an Emacs tool.",
                "missing_tool",
            )
    return skills


def linked_skills(library: Library, name: str, tools: Collection[str]) -> list[Skill]:
    """The skills of the capability `name` that exist, and that `tools` are enough for."""
    return _usable(library, library.capabilities[name].skills, tools)


def _usable(library: Library, names: Iterable[str], tools: Collection[str]) -> list[Skill]:
    skills = map(library.skills.get, names)
    return [skill for skill in skills if skill and not skill.missing_tools(tools)]


def verdicts(
    library: Library,
    capabilities: Collection[Capability],
    situation: Situation,
    tools: Collection[str],
    settings: Settings,
    options: Options,
    thread: Thread,
) -> list[Activation]:
    automatic = options.capabilities
    automatic = settings.enable_capabilities if automatic is None else automatic
    overrides = thread.note(OVERRIDES, dict[str, bool]) or {}
    off, unusable = {}, {}
    for capability in capabilities:
        name = capability.name
        if not automatic:
            off[name] = "automatic capabilities are off"
        elif name in overrides:
            off |= {} if overrides[name] else {name: "it is switched off in this session"}
        elif why := disabled_by(capability, settings):
            off[name] = why
        if not linked_skills(library, name, tools):
            unusable[name] = _why_unusable(library, capability, tools)
    return judge(capabilities, situation, off, unusable, settings.capability_max_active)


def disabled_by(capability: Capability, settings: Settings) -> str | None:
    if capability.name in settings.disabled_capabilities:
        return "it is in disabled_capabilities"
    if capability.family in settings.disabled_capability_families:
        return "its family is in disabled_capability_families"
    return None


def _why_unusable(library: Library, capability: Capability, tools: Collection[str]) -> str:
    return "; ".join(
        f"{name} needs {', '.join(library.skills[name].missing_tools(tools))}"
        if name in library.skills
        else f"there is no skill {name}"
        for name in capability.skills
    )
