"""The agents that lie in Claude Code's and OpenCode's own folders."""

from collections.abc import Collection

from msgspec.structs import replace

from magent.config import other_agents
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.definitions.agents.agent import Agent
from magent.definitions.agents.files import read_agent
from magent.definitions.files.folders import ANY_MARKDOWN, Found, Problem, folder
from magent.definitions.files.frontmatter import parse
from magent.permissions import trust
from magent.workspace.mirror.root import definitions_root


def borrowed_agents(scope: Scope, paths: Paths) -> tuple[list[Found[Agent]], list[Found[Agent]]]:
    """The user's folders and the project's, each with the one that wins first.

    Of the project's agents, only the trusted. A folder with others is named among the problems.
    """
    is_used, root = other_agents.are_used(paths), str(definitions_root(scope, paths) or "")
    personal = [_look(place, None) for place in other_agents.personal("agents", is_used)]
    project = []
    for place in other_agents.in_project("agents", root, is_used) if root else ():
        found = _look(place, root)
        project.append(
            _trusted(found, place, trust.approved(scope, paths)) if found.items else found
        )
    return personal, project


def _trusted(found: Found[Agent], place: str, approved: trust.Approved) -> Found[Agent]:
    trusted = tuple(each for each in found.items if approved.covers(str(each.path), each.source))
    if len(trusted) == len(found.items):
        return found
    why = "it holds new or changed agents, which wait until you review them with /trust"
    return replace(found, items=trusted, problems=(*found.problems, Problem(place, why)))


def add_borrowed(
    known: dict[str, Agent], folders: list[Found[Agent]], built_in: Collection[str]
) -> None:
    """One that shares a built-in agent's name was not written to replace it, so only tightens."""
    for agent in (agent for found in reversed(folders) for agent in found.items):
        if agent.name in built_in:
            known[agent.name] = known[agent.name].tightened_by(agent)
        else:
            known[agent.name] = agent


def _look(place: str, inside: str | None) -> Found[Agent]:
    found = folder(place, ANY_MARKDOWN, _read_borrowed, inside).look()
    if not found.items:
        return found
    return replace(found, items=tuple(agent for agent in found.items if agent.name))


def _read_borrowed(path: str, data: bytes) -> Agent:
    """Claude Code's have a `name`, and are subagents. What is no agent gets an empty name."""
    agent, file = read_agent(path, data), parse(data)
    if file.header is None:  # such as a README
        return Agent("")
    if name := file.word("name"):
        return replace(agent, name=name, mode=agent.mode if "mode" in file else "subagent")
    return agent
