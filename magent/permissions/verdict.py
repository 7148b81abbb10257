"""What a call wants, and what it is told."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from magent.config.permissions import LOOKS, Decision
from magent.permissions.grants import Grant
from magent.permissions.guards.places import Guard
from magent.permissions.rules import STRICTNESS, Rule
from magent.permissions.shell.survey import Survey


class Access(Struct, frozen=True):
    """A permission key, with the real path, the shell line or the MCP tool that it is for."""

    key: str
    path: str | None = None
    line: Survey | None = None
    tool: str | None = None
    runs_later: Guard | None = None  # if only the project's own set-up shows that the path does


class Verdict(Struct, frozen=True):
    decision: Decision
    source: str  # a tag for the audit log
    reason: str  # for people; it may quote a path or a command
    grants: tuple[Grant, ...] = ()  # what "always" would add; with none it is not offered
    is_specific: bool = False  # a pattern or a guard singled this out, so no wide grant covers it
    is_once_only: bool = False  # neither a grant nor bypass answers it
    concerns: tuple[str, ...] = ()  # for a shell line, each part that asks and why


GRANTED = Verdict("allow", "session-override-allow", "a grant")
ONLY_LOOKS = Verdict("allow", "only-looks", "it only looks inside the project")
BYPASSED = Verdict("allow", "bypass", "bypass")


def by_rule(rule: Rule) -> Verdict:
    if rule.is_blanket:
        return Verdict(rule.decision, f"rule-{rule.decision}", rule.table)
    if rule.pattern == LOOKS and rule.decision == "allow":
        return ONLY_LOOKS
    reason = f"{rule.pattern!r} in {rule.table}"
    return Verdict(rule.decision, f"file-rule-{rule.decision}", reason, is_specific=True)


def strictest(verdicts: Sequence[Verdict]) -> Verdict:
    return max(verdicts, key=lambda v: (STRICTNESS[v.decision], v.is_once_only, v.is_specific))


def of_all_parts(parts: Sequence[Verdict]) -> Verdict:
    """The verdict on a whole. "Always" is offered only if it would settle every question."""
    questions = [part for part in parts if part.decision == "ask"]
    whole = strictest(parts)
    if whole.decision != "ask":
        return whole
    concerns = tuple(dict.fromkeys(concern for part in questions for concern in part.concerns))
    if unanswerable := [part for part in questions if not part.grants]:
        return replace(strictest(unanswerable), concerns=concerns)
    grants = tuple(dict.fromkeys(grant for part in questions for grant in part.grants))
    return replace(whole, grants=grants, concerns=concerns)
