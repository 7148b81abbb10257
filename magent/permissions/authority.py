"""Decides whether a call may run."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from msgspec import Struct

from magent.config.paths import Paths
from magent.config.permissions import Decision, Rules
from magent.config.settings import Settings
from magent.ledger.thread import Thread
from magent.permissions.rules import DEFAULT_RULES, look_up

_STRICTNESS: tuple[Decision, ...] = ("allow", "ask", "deny")


class Access(Struct, frozen=True):
    """What a call wants: a permission key, and the resolved path or the command it acts on."""

    key: str
    path: str | None = None
    command: str | None = None

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.key, self.path, self.command)))


@dataclass(frozen=True)
class Authority:
    """One agent's rules in one session. A child's `ceiling` is its parent's authority."""

    agent_rules: Rules
    settings: Settings
    paths: Paths
    root: str
    thread: Thread
    ceiling: "Authority | None" = None

    def decide(self, access: Access) -> Decision:
        decision = self._by_rule(access)
        if decision == "allow" and access.path and not self._is_ordinary(access.key, access.path):
            decision = "ask"
        if decision == "ask" and access in self._grants():
            decision = "allow"
        if self.ceiling:
            return max(decision, self.ceiling.decide(access), key=_STRICTNESS.index)
        return decision

    def offers(self, key: str) -> bool:
        """Whether any call with this key could run, so that its tools are worth sending."""
        rule = self.agent_rules.get(key)
        partly = isinstance(rule, dict) and any(each != "deny" for each in rule.values())
        return partly or self.decide(Access(key)) != "deny"

    def grant(self, access: Access) -> None:
        self.thread.set_note("grants", [*self._grants(), access])

    def _grants(self) -> list[Access]:
        return self.thread.note("grants", list[Access]) or []

    def _by_rule(self, access: Access) -> Decision:
        for rules in (self.agent_rules, self.settings.permissions, DEFAULT_RULES):
            if decision := look_up(rules, access.key, access.path, self.root):
                return decision
        return "allow"

    def _is_ordinary(self, key: str, path: str) -> bool:
        place = PurePosixPath(path)
        if not place.is_relative_to(self.root) or place.is_relative_to(self.paths.state):
            return False
        return key not in ("write", "edit") or not {".git", ".magent"} & set(place.parts)
