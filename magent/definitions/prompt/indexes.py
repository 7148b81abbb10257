"""The bounded lists of skills, agents and tools that the model chooses from."""

import functools
import os
from collections.abc import Iterable

from magent.content.text import one_line
from magent.content.tools import ToolSpec
from magent.definitions.agents.agent import Agent
from magent.definitions.files.org import load_prompt
from magent.definitions.skills.library import Library

MAX_SKILL_INDEX, MAX_AGENT_INDEX, MAX_TOOL_INDEX = 8_000, 4_000, 6_000
_DESCRIPTION_WIDTHS = (1024, 320, 160, 80, 40, 0)
_NEAREST_FIRST = ("project", "bundled", "user")

_Row = tuple[str, str, str]  # a heading, a name and a description


@functools.lru_cache(64)
def skill_index(library: Library, tools: frozenset[str], root: str, is_remote: bool) -> str:
    """The skills that `tools` are enough for. On another host, only the project's can be read."""
    rows = []
    layers = {skill.name: library.layer(skill.path) for skill in library.skills.values()}
    for skill in sorted(
        library.skills.values(), key=lambda s: _NEAREST_FIRST.index(layers[s.name])
    ):
        within_reach = not is_remote or layers[skill.name] == "project"
        if skill.for_model and within_reach and not skill.missing_tools(tools):
            parent, name = os.path.split(library.place(skill, root))
            rows.append((f"In {parent}:", name, skill.description))
    return load_prompt("skill-index", index=_fitted(rows, MAX_SKILL_INDEX)) if rows else ""


def agent_index(agents: Iterable[Agent]) -> str:
    rows = tuple(("", each.name, each.description) for each in agents if each.mode != "primary")
    return _agent_index(rows) if rows else ""


@functools.lru_cache(64)
def _agent_index(rows: tuple[_Row, ...]) -> str:
    return load_prompt("agent-index", index=_fitted(list(rows), MAX_AGENT_INDEX))


def tool_index(specs: Iterable[ToolSpec]) -> str:
    return _tool_index(tuple(("", spec.name, spec.description[:160]) for spec in specs))


@functools.lru_cache(16)
def _tool_index(rows: tuple[_Row, ...]) -> str:
    return load_prompt("tool-index", index=_fitted(list(rows), MAX_TOOL_INDEX))


def _fitted(rows: list[_Row], limit: int) -> str:
    """Shorten the descriptions until the list fits. Failing that, leave out its end."""
    for width in _DESCRIPTION_WIDTHS:
        lines, last_heading = [], ""
        for heading, name, description in rows:
            line = f"- {name}: {one_line(description, width)}" if width else f"- {name}"
            lines.append(line if heading == last_heading else f"{heading}\n{line}")
            last_heading = heading
        if len(text := "\n".join(lines)) <= limit:
            return text
    kept = text[:limit].rpartition("\n")[0]
    shown = sum(line.startswith("- ") for line in kept.split("\n"))
    return f"{kept}\n({len(rows) - shown} more are not listed.)"
