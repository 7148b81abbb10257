"""Agents, skills and capabilities as rows, for the terminal, the chat and Emacs."""

from collections.abc import Iterable

from msgspec import Struct

from magent.config import other_agents
from magent.config.paths import Paths
from magent.config.settings import Settings
from magent.content.text import one_line, printable
from magent.definitions.agents.agent import Agent, name_of
from magent.definitions.agents.roster import Roster
from magent.definitions.files.folders import Problem
from magent.definitions.skills.activation import disabled_by
from magent.definitions.skills.capabilities import Activation, Capability
from magent.definitions.skills.library import Library
from magent.definitions.skills.skill import Skill
from magent.permissions.guards.places import is_within

_WIDTH = 160


class Row(Struct, frozen=True):
    name: str
    state: str
    source: str
    description: str


class Listing(Struct, frozen=True):
    rows: list[Row]
    notes: list[str]  # about files that were skipped, or only partly used


def list_agents(roster: Roster, paths: Paths, hidden: bool) -> Listing:
    personal = [f"{paths.config}/agent", *other_agents.personal("agents", is_used=True)]

    def source(agent: Agent) -> str:
        if not agent.path:
            return "built-in"
        return "user" if any(is_within(agent.path, place) for place in personal) else "project"

    shown = [agent for agent in roster.agents.values() if hidden or not agent.hidden]
    notes = _skipped(roster.problems)
    for path in roster.untrusted:
        effect = "only tightens rules" if name_of(path) in roster.agents else "is not used"
        notes.append(printable(f"{path} {effect} until you trust the project."))
    notes += [printable(f"{a.path}: {warning}.") for a in shown for warning in a.warnings]
    return Listing([_row(a.name, a.mode, source(a), a.description) for a in shown], notes)


def list_skills(library: Library) -> Listing:
    rows = [
        _row(name, "automatic" if s.capability else "", library.layer(s.path), s.description)
        for name, s in sorted(library.skills.items())
    ]
    return Listing(rows, _skipped(library.problems))


def list_capabilities(library: Library, settings: Settings) -> Listing:
    rows = []
    for name, each in sorted(library.capabilities.items()):
        state = "disabled" if disabled_by(each, settings) else each.disclosure
        rows.append(_row(name, state, library.layer(each.path), each.description))
    waiting = [printable(f"{p} waits until you trust the project.") for p in library.untrusted]
    return Listing(rows, _skipped(library.problems) + waiting)


def list_verdicts(verdicts: Iterable[Activation]) -> Listing:
    rows = []
    for verdict in verdicts:
        matched = ", ".join(f"{kind} {trigger}" for kind, trigger in verdict.matches.items())
        why = f"{verdict.reason} ({matched or 'nothing matches'})"
        rows.append(_row(verdict.name, verdict.state, f"score {verdict.score}", why))
    return Listing(rows, [])


def describe_skill(skill: Skill) -> str:
    facts = {"Name": skill.name, "Description": skill.description, "File": skill.path}
    return _sheet(facts | {"Needs": ", ".join(skill.tools)}, skill.body)


def describe_capability(capability: Capability) -> str:
    facts = {
        "Name": capability.name,
        "Title": capability.title,
        "Description": capability.description,
        "File": capability.path,
        "Family": capability.family,
        "Disclosure": capability.disclosure,
        "Risk": capability.risk,
        "Skills": ", ".join(capability.skills),
        "Modes": ", ".join(capability.modes),
        "Features": ", ".join(capability.features),
        "Files": ", ".join(capability.files),
        "Keywords": ", ".join(capability.keywords),
    }
    return _sheet(facts, capability.notes)


def _row(name: str, state: str, source: str, description: str) -> Row:
    return Row(printable(name), state, source, printable(one_line(description, _WIDTH)))


def _skipped(problems: Iterable[Problem]) -> list[str]:
    return [f"Skipped {problem}." for problem in problems]


def _sheet(facts: dict[str, str], body: str) -> str:
    lines = "".join(f"{label}: {value}\n" for label, value in facts.items() if value)
    return f"{lines}\n{body}".rstrip()
