"""Where a session's commands, agents, skills and project servers come from, for /context."""

import collections
import os
import re
from collections.abc import Iterable

from magent.config import other_agents
from magent.content.text import printable
from magent.definitions.agents.roster import roster
from magent.definitions.commands.folders import find_commands
from magent.definitions.skills.library import open_library
from magent.tools.kit.context import TurnContext
from magent.tools.mcp.project_file import project_servers


def list_sources(context: TurnContext) -> str:
    scope, paths = context.thread.header.scope, context.paths
    commands, known = find_commands(scope, paths), roster(scope, paths)
    library = open_library(scope, paths, context.settings, context.origin)
    servers = project_servers(scope, paths, context.origin.environment or {})
    skills = (each for each in library.skills.values() if library.layer(each.path) != "bundled")
    lines = [
        *_counted("Commands", (each.folder for each in commands.found)),
        *_counted("Agents", (_top(a.path) for a in known.agents.values() if a.path)),
        *_counted("Skills", (_top(skill.folder) for skill in skills)),
        *_counted("MCP servers", (other_agents.MCP_FILE for _ in servers.configs)),
        *(f"Skipped {each}." for each in (*commands.problems, *known.problems, *library.problems)),
        *servers.notes,
    ]
    if not context.settings.use_other_agents_files:
        lines.append("Other agents' files are not used: use_other_agents_files is false.")
    return "".join(f"\n- {printable(line)}" for line in lines)


def _top(path: str) -> str:
    """The folder of agents or skills that `path` is in, however deep."""
    found = re.match(r".*/(agent|skill)s?(?=/)", path)
    return found[0] if found else os.path.dirname(path)


def _counted(kind: str, places: Iterable[str]) -> list[str]:
    return [f"{kind}: {n} from `{place}`" for place, n in collections.Counter(places).items()]
