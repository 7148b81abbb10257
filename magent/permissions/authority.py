"""Decides whether a call may run."""

import functools
from collections.abc import Callable
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from magent.config.paths import Paths
from magent.config.permissions import CHECKS, DEFAULT_RULES, LOOKS, Rules, check_keys
from magent.config.settings import Settings
from magent.content.text import one_line
from magent.permissions.grants import Grant, Grants
from magent.permissions.guards.places import CHANGING_KEYS, PRIVATE, Guard, Places, home_folder
from magent.permissions.guards.secret_names import originals
from magent.permissions.patterns import matches_command, matches_path, may_match_path
from magent.permissions.project import SOURCE, Project, load_project
from magent.permissions.rules import Matcher, Rule, Table, matches_nothing
from magent.permissions.shell.survey import Part, Survey
from magent.permissions.verdict import (
    BYPASSED,
    GRANTED,
    Access,
    Verdict,
    by_rule,
    of_all_parts,
    strictest,
)

ONCE_ONLY_KEYS = ("emacs_eval", "emacs_eval_live")

_PART_WIDTH = 80
_DEFAULTS = Table("the defaults", DEFAULT_RULES)


class Authority(Struct, frozen=True, eq=False, dict=True):
    """One agent's rules in one turn. A child's `ceiling` is its parent's authority."""

    agent_rules: Rules
    settings: Settings
    paths: Paths
    root: str
    grants: Grants
    ceiling: "Authority | None" = None
    restrictions: tuple[Rules, ...] = ()  # the agent's too, but they can only tighten
    is_skill_file: Callable[[str], bool] | None = None  # those may be read unasked
    approved_folder: str | None = None  # one that the user let the running call search
    uses_wildcards: bool = True  # whether a table's "*" key counts

    def __post_init__(self) -> None:
        check_keys(self.settings.permissions, self.paths.settings)

    def verdict(self, access: Access) -> Verdict:
        """The one decision: by rules and guards, and then by grants and bypass."""
        if access.line:
            verdict = self._on_line(access.line)
        elif access.tool:
            matches = functools.partial(matches_command, command=access.tool)
            exact = Grant(access.key, access.tool)
            verdict = self._unless_granted(self._by_rules(access.key, matches), exact)
        else:
            verdict = self._on_use(access.key, access.path, access.runs_later)
        if access.key in ONCE_ONLY_KEYS and verdict.decision != "deny":
            return Verdict("ask", "once-only", "always asks", is_once_only=True)
        if verdict.decision == "ask" and self.is_bypassed and not verdict.is_once_only:
            return BYPASSED
        return verdict

    def may_show(self, path: str) -> bool:
        """Whether `read_file` would read the real path `path` without asking."""
        return self.verdict(Access("read", path)).decision == "allow"

    def hides(self, path: str) -> bool:
        """Whether a rule, and not merely a guard, keeps `read_file` from `path`."""
        return self._on_path("read", path).decision != "allow" and not self.may_show(path)

    def offers(self, key: str) -> bool:
        """Whether any call with this key could run, so that its tools are worth sending."""
        if key == "write" and self._has_rules and not self._without_wildcards.offers("edit"):
            return False
        if not self._has_rules or self._by_rules(key, matches_nothing).decision != "deny":
            return True  # the defaults deny no key
        openings = {rule.pattern for rule in self.patterns(key) if rule.decision != "deny"}
        return self._by_rules(key, openings.__contains__).decision != "deny"

    def patterns(self, key: str) -> list[Rule]:
        """The rules for `key` that single out a path or a command."""
        tables = (*self._tables, *self._limits)
        own = [rule for table in tables for rule in table.rules_for(key) if not rule.is_blanket]
        return list(dict.fromkeys(own + (self.ceiling.patterns(key) if self.ceiling else [])))

    @property
    def is_bypassed(self) -> bool:
        return self.ceiling.is_bypassed if self.ceiling else self.settings.bypass_permission

    @cached_property
    def project(self) -> Project:
        if self.ceiling:
            return self.ceiling.project
        return load_project(self.grants.scope, self.paths)

    @property
    def _has_rules(self) -> bool:
        return bool(self._tables or self._limits or self.ceiling)

    @cached_property
    def _tables(self) -> list[Table]:
        """Those that may allow. The first with an answer wins."""
        tables = [
            Table("the agent", self.agent_rules),
            Table(SOURCE, self.project.rules if self.project.is_trusted else {}),
            Table("config.toml", self.settings.permissions),
        ]
        return self._in_force(tables)

    @cached_property
    def _limits(self) -> list[Table]:
        """Those that can only tighten."""
        tables = [
            *(Table("the agent's limits", rules) for rules in self.restrictions),
            Table(f"the untrusted {SOURCE}", {} if self.project.is_trusted else self.project.rules),
        ]
        return self._in_force(tables)

    @cached_property
    def _places(self) -> Places:
        is_remote = bool(self.grants.scope.remote)
        is_skill_file = (not is_remote and self.is_skill_file) or matches_nothing
        home = home_folder(self.root, is_remote)
        return Places(self.root, home, self.paths, is_skill_file, self.approved_folder)

    @cached_property
    def _without_wildcards(self) -> "Authority":
        """For holding a write to the `edit` rules. A `"*"` has had its say on the write itself."""
        return replace(
            self, uses_wildcards=False, ceiling=self.ceiling and self.ceiling._without_wildcards
        )

    def _in_force(self, tables: list[Table]) -> list[Table]:
        tables = tables if self.uses_wildcards else [table.without_wildcard() for table in tables]
        return [table for table in tables if table.rules]

    def _by_rules(self, key: str, matches: Matcher, guards: tuple[Guard, ...] = ()) -> Verdict:
        answers = [rule for table in self._tables if (rule := table.look_up(key, matches))]
        first, *overruled = answers or filter(None, [_DEFAULTS.look_up(key, matches)])
        # No agent undoes what the user denied, or singled out to be asked about.
        rules = [first, *(r for r in overruled if r.decision == "deny" or not r.is_blanket)]
        rules += [rule for table in self._limits if (rule := table.look_up(key, matches))]
        verdicts = [by_rule(rule) for rule in rules]
        for guard in guards:
            if not any(guard.yields_to(rule.pattern) for rule in answers):
                source = f"guard-{guard.decision}"
                verdicts.append(
                    Verdict(guard.decision, source, guard.reason, (), True, guard is PRIVATE)
                )
        if self.ceiling:
            verdicts.append(self.ceiling._by_rules(key, matches, guards))
        return strictest(verdicts)

    def _unless_granted(self, verdict: Verdict, exact: Grant, *wider: Grant) -> Verdict:
        """Any of these grants will do. The widest, which comes last, is the one to offer."""
        if verdict.decision != "ask" or verdict.is_once_only:
            return verdict
        grants = [exact] if verdict.is_specific else [*reversed(wider), exact]
        # What was granted to `build` must not let `plan` change the project unasked.
        enough = [replace(grant, despite_limits=True) for grant in grants]
        if not self._is_limited(exact.key):
            enough = [*grants, *enough]
        return GRANTED if self.grants.holds(*enough) else replace(verdict, grants=(enough[0],))

    def _is_limited(self, key: str) -> bool:
        rules = (table.look_up(key, matches_nothing) for table in self._limits)
        if any(rule and rule.decision == "ask" for rule in rules):
            return True
        return bool(self.ceiling and self.ceiling._is_limited(key))

    def _on_use(self, key: str, path: str | None, runs_later: Guard | None = None) -> Verdict:
        if path is None:
            return self._unless_granted(self._by_rules(key, matches_nothing), Grant(key))
        guards = (*self._places.guards(key, path), *filter(None, [runs_later]))
        verdict = self._on_path(key, path, guards)
        if key == "write" and self._has_rules:
            verdict = strictest([verdict, self._without_wildcards._on_path("edit", path)])
        if key in CHANGING_KEYS and (reading := self._on_path("read", path)).is_specific:
            verdict = strictest([verdict, reading])  # an edit that misses shows the nearest text
        return self._unless_granted(verdict, Grant(key, path), Grant(key))

    def _on_path(self, key: str, path: str, guards: tuple[Guard, ...] = ()) -> Verdict:
        """A pattern that asks or denies also holds for other spellings, and for backups."""
        exact = functools.partial(matches_path, path=path, root=self.root)
        verdicts = [self._by_rules(key, exact, guards)]
        for original in originals(path) if self._has_rules else ():
            loose = functools.partial(may_match_path, path=original, root=self.root)
            if (other := self._by_rules(key, loose)).is_specific and other.decision != "allow":
                verdicts.append(other)
        return strictest(verdicts)

    def _on_line(self, line: Survey) -> Verdict:
        verdicts = [self._on_part(part, line) for part in line.parts]
        if line.unclear:
            denials = [verdict for verdict in verdicts if verdict.decision == "deny"]
            verdicts = [*denials, self._on_unclear(line.text, line.unclear)]
        named = [*line.inputs, *(path for part in line.parts for path in part.named)]
        uses = [(path, self._on_use("read", path)) for path in dict.fromkeys(named)]
        for path, runs_later in (each for part in line.parts for each in part.changed):
            if (use := self._on_use("edit", path, runs_later)).is_specific:
                uses.append((path, use))
        for path, use in uses:
            if use.decision != "allow":
                why = f"it names {path}: {use.reason}"
                verdicts.append(
                    Verdict("ask", "named-path", why, (), True, use.is_once_only, (why,))
                )
        return of_all_parts(verdicts)

    def _on_unclear(self, text: str, why: str) -> Verdict:
        verdict = self._by_rules("bash", matches_nothing)
        limits = {rule.decision for rule in self.patterns("bash")} - {"allow"}
        if verdict.decision == "ask" or (verdict.decision == "allow" and limits):
            # Bypass answers questions, but this line might hide a command that is denied.
            may_hide = self.is_bypassed and "deny" in limits
            verdict = Verdict("ask", "unclear-command", why, is_once_only=may_hide, concerns=(why,))
        return self._unless_granted(verdict, Grant("bash", text))

    def _on_part(self, part: Part, line: Survey) -> Verdict:
        text, is_alone = str(part.command), len(line.parts) == 1
        verdicts = [self._on_command(text, part.kind)]
        disguises = (*part.command.disguises(), *part.written.disguises(), part.written)
        for other in {*map(str, disguises), *part.plainly} - {text}:
            if (verdict := self._on_command(other)).is_specific and verdict.decision != "allow":
                verdicts.append(verdict)
        verdict = strictest(verdicts)
        if verdict.decision != "ask":
            return verdict
        why = verdict.reason if verdict.is_specific else part.doubt or _why(part, verdict)
        if not is_alone:
            why = f"`{one_line(str(part.written), _PART_WIDTH)}`: {why}"
        is_obvious = is_alone and not (verdict.is_specific or part.doubt or part.kind == CHECKS)
        verdict = replace(
            verdict,
            is_specific=verdict.is_specific or part.shows_withheld,
            concerns=() if is_obvious else (why,),
        )
        wider = (part.beginning, CHECKS if part.kind == CHECKS else None)
        grants = (Grant("bash", subject, any_arguments=True) for subject in wider if subject)
        # Commands that look run unasked, so a grant of `xargs rm` alone would delete anything.
        exact = Grant("bash", line.text if part.depends_on_line else text)
        return self._unless_granted(verdict, exact, *grants)

    def _on_command(self, text: str, kind: str | None = None) -> Verdict:
        def matches(pattern: str) -> bool:
            return pattern == kind if pattern in (LOOKS, CHECKS) else matches_command(pattern, text)

        return self._by_rules("bash", matches)


def _why(part: Part, verdict: Verdict) -> str:
    if part.kind == LOOKS:
        return f"{verdict.reason} says to ask about every command"
    if part.kind == CHECKS:
        return "it can run the project's code, and so whatever the agent wrote"
    return "it is not known only to look"
