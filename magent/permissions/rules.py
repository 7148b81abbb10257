"""How one table of rules answers one question."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from magent.config.permissions import Decision, Rules

STRICTNESS: dict[Decision, int] = {"allow": 0, "ask": 1, "deny": 2}

# Whether a pattern covers the path or the command in question.
Matcher = Callable[[str], bool]


class Rule(Struct, frozen=True):
    decision: Decision
    table: str
    pattern: str = "*"

    @property
    def is_blanket(self) -> bool:
        return self.pattern == "*"


class Table(Struct, frozen=True):
    name: str
    rules: Rules

    def look_up(self, key: str, matches: Matcher) -> Rule | None:
        for rule in self.rules_for(key):
            if rule.is_blanket or matches(rule.pattern):
                return rule
        return None

    def without_wildcard(self) -> "Table":
        return Table(self.name, {key: rule for key, rule in self.rules.items() if key != "*"})

    def rules_for(self, key: str) -> Iterator[Rule]:
        """In the order tried: the exact key's, then the wildcard's."""
        for entry in (self.rules.get(key, {}), self.rules.get("*", {})):
            for pattern, decision in ({"*": entry} if isinstance(entry, str) else entry).items():
                yield Rule(decision, self.name, pattern)
                if pattern == "*":
                    return


def matches_nothing(pattern: str) -> bool:
    return False
