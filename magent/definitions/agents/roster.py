"""The agents that a session can use: built in, the user's, then the project's."""

import functools
from typing import Any

from msgspec import Struct

from magent.config.errors import SettingsError
from magent.config.paths import Paths
from magent.config.permissions import Rules
from magent.config.scope import Scope
from magent.definitions.agents.agent import LOOK_ONLY, PLAN_ONLY, PLANS, Agent, Mode, name_of
from magent.definitions.agents.borrowed import add_borrowed, borrowed_agents
from magent.definitions.agents.files import read_agent
from magent.definitions.files.folders import Found, Problem, folder
from magent.definitions.files.org import load_prompt
from magent.permissions.trust import trusted_files
from magent.workspace.mirror.root import definitions_root


class Roster(Struct, frozen=True):
    agents: dict[str, Agent]
    problems: tuple[Problem, ...]
    untrusted: tuple[str, ...]  # project files that wait for trust, and till then only tighten
    changed_at: float

    def find(self, name: str) -> Agent:
        for problem in self.problems:
            # To go on with another agent of that name would drop the file's restrictions.
            if name_of(problem.path) == name:
                raise SettingsError(f"Cannot use the agent {name!r}. {problem}.")
        if agent := self.agents.get(name):
            return agent
        if name in map(name_of, self.untrusted):
            raise SettingsError(f"The agent {name!r} is this project's own. Allow it with /trust.")
        visible = ", ".join(agent.name for agent in self.agents.values() if not agent.hidden)
        raise SettingsError(f"There is no agent {name!r}. Choose from: {visible}.")


def roster(scope: Scope, paths: Paths) -> Roster:
    user: Found[Agent] = folder(f"{paths.config}/agent", None, read_agent, None).look()
    project: Found[Agent] = Found()
    if root := definitions_root(scope, paths):
        project = folder(f"{root}/.magent/agent", None, read_agent, str(root)).look()
    known, (personal, in_project) = dict(_built_in()), borrowed_agents(scope, paths)
    add_borrowed(known, personal, _built_in())
    known |= {agent.name: agent for agent in user.items}
    add_borrowed(known, in_project, _built_in())
    trusted = (trusted_files(scope, paths) if project.items else None) or {}
    untrusted = []
    for agent in project.items:
        if trusted.get(f"agent/{agent.name}.md") == agent.source:
            known[agent.name] = agent
            continue
        untrusted.append(str(agent.path))
        if base := known.get(agent.name):
            known[agent.name] = base.tightened_by(agent)
    folders = (user, project, *personal, *in_project)
    return Roster(
        {name: agent for name, agent in known.items() if not agent.disabled},
        tuple(problem for found in folders for problem in found.problems),
        tuple(untrusted),
        max(found.changed_at for found in folders),
    )


def agents(scope: Scope, paths: Paths) -> dict[str, Agent]:
    return roster(scope, paths).agents


def find_agent(name: str, scope: Scope, paths: Paths) -> Agent:
    return roster(scope, paths).find(name)


@functools.cache
def _built_in() -> dict[str, Agent]:
    def role(name: str, description: str, mode: Mode, limits: Rules, **fields: Any) -> Agent:
        prompt = load_prompt(f"agents/{name}")
        return Agent(name, description, mode, prompt=prompt, restrictions=(limits,), **fields)

    no_tools: Rules = {"*": "deny"}
    may_write_plans = {"write": {PLANS: "allow"}}
    built_in = (
        Agent("build", "Reads, edits and runs", "primary"),
        role("plan", "Plans without changing", "primary", PLAN_ONLY, permissions=may_write_plans),
        role("explore", "Searches and reads code; changes nothing", "subagent", LOOK_ONLY),
        role("general", "Does any task, with edits", "subagent", {"agent": "deny"}, hidden=True),
        role("compaction", "Condenses a long conversation", "primary", no_tools, hidden=True),
        role("title", "Names a conversation", "primary", no_tools, hidden=True),
        role("summary", "Sums up a conversation", "primary", no_tools, hidden=True),
    )
    return {agent.name: agent for agent in built_in}
