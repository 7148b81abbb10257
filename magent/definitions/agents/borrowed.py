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


def personal_agents(paths: Paths) -> Found[Agent]:
    places = other_agents.personal("agents", paths)
    return _joined([_look(place, None) for place in places])


def project_agents(scope: Scope, paths: Paths) -> Found[Agent]:
    """Only those that the user has trusted. A folder with others is named among the problems."""
    root = str(definitions_root(scope, paths) or "")
    folders = []
    for place in other_agents.in_project("agents", root, paths) if root else ():
        found = _look(place, root)
        folders.append(
            _trusted(found, place, trust.approved(scope, paths)) if found.items else found
        )
    return _joined(folders)


def _trusted(found: Found[Agent], place: str, approved: trust.Approved) -> Found[Agent]:
    trusted = tuple(each for each in found.items if approved.covers(str(each.path), each.source))
    if len(trusted) == len(found.items):
        return found
    why = "it holds new or changed agents, which wait until you review them with /trust"
    return replace(found, items=trusted, problems=(*found.problems, Problem(place, why)))


def add_borrowed(known: dict[str, Agent], found: Found[Agent], built_in: Collection[str]) -> None:
    """One that shares a built-in agent's name was not written to replace it, so only tightens."""
    for agent in found.items:
        if agent.name in built_in:
            known[agent.name] = known[agent.name].tightened_by(agent)
        else:
            known[agent.name] = agent


def _look(place: str, inside: str | None) -> Found[Agent]:
    found = folder(place, ANY_MARKDOWN, _read_borrowed, inside).look()
    return replace(found, items=tuple(agent for agent in found.items if agent.name))


def _joined(folders: list[Found[Agent]]) -> Found[Agent]:
    """With the agents of the first folder last, where they win."""
    return Found(
        tuple(agent for found in reversed(folders) for agent in found.items),
        tuple(problem for found in folders for problem in found.problems),
        max((found.changed_at for found in folders), default=0),
    )


def _read_borrowed(path: str, data: bytes) -> Agent:
    """Claude Code's have a `name`, and are subagents. What is no agent gets an empty name."""
    agent, file = read_agent(path, data), parse(data)
    if file.header is None:  # such as a README
        return Agent("")
    if name := file.word("name"):
        return replace(agent, name=name, mode=agent.mode if "mode" in file else "subagent")
    return agent
