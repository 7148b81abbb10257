"""Decides whether a call may run."""

import functools
from collections.abc import Callable
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from magent.config.paths import Paths
from magent.config.permissions import DEFAULT_RULES, Rules, check_keys
from magent.config.settings import Settings
from magent.permissions.grants import Grant, Grants
from magent.permissions.guards.places import PRIVATE, Guard, Places, home_folder
from magent.permissions.guards.secret_names import originals
from magent.permissions.patterns import matches_command, matches_path, may_match_path
from magent.permissions.project import SOURCE, Project, load_project
from magent.permissions.rules import Matcher, Rule, Table, matches_nothing
from magent.permissions.shell.commands import Command, CommandLine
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

    def __post_init__(self) -> None:
        check_keys(self.settings.permissions, self.paths.settings)

    def verdict(self, access: Access) -> Verdict:
        """The one decision: by rules and guards, and then by grants and bypass."""
        if access.line:
            verdict = self._on_line(access.line, access.named_paths)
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

    def offers(self, key: str) -> bool:
        """Whether any call with this key could run, so that its tools are worth sending."""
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
        return [table for table in tables if table.rules]

    @cached_property
    def _limits(self) -> list[Table]:
        """Those that can only tighten."""
        tables = [
            *(Table("the agent's limits", rules) for rules in self.restrictions),
            Table(f"the untrusted {SOURCE}", {} if self.project.is_trusted else self.project.rules),
        ]
        return [table for table in tables if table.rules]

    @cached_property
    def _places(self) -> Places:
        is_remote = bool(self.grants.scope.remote)
        is_skill_file = (not is_remote and self.is_skill_file) or matches_nothing
        home = home_folder(self.root, is_remote)
        return Places(self.root, home, self.paths, is_skill_file, self.approved_folder)

    def _by_rules(self, key: str, matches: Matcher, guards: tuple[Guard, ...] = ()) -> Verdict:
        answers = [rule for table in self._tables if (rule := table.look_up(key, matches))]
        first, *overruled = answers or _DEFAULTS.rules_for(key)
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

    def _unless_granted(self, verdict: Verdict, exact: Grant, wide: Grant | None = None) -> Verdict:
        if verdict.decision != "ask" or verdict.is_once_only:
            return verdict
        offer = exact if verdict.is_specific else wide or exact
        # What was granted to `build` must not let `plan` change the project unasked.
        enough = [replace(grant, despite_limits=True) for grant in (offer, exact)]
        if not self._is_limited(exact.key):
            enough = [offer, exact, *enough]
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
        if key == "edit" and (reading := self._on_path("read", path)).is_specific:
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

    def _on_line(self, line: CommandLine, named_paths: tuple[str, ...] | None) -> Verdict:
        parts = [self._on_command(command) for command in line.commands]
        if unclear := line.unclear or (named_paths is None and "it names too many files to check"):
            parts = [part for part in parts if part.decision == "deny"]
            verdict = self._by_rules("bash", matches_nothing)
            has_limits = any(rule.decision != "allow" for rule in self.patterns("bash"))
            if verdict.decision == "ask" or (verdict.decision == "allow" and has_limits):
                # Bypass answers questions, but this line might hide a command that is denied.
                may_hide = self.is_bypassed and any(
                    r.decision == "deny" for r in self.patterns("bash")
                )
                verdict = Verdict("ask", "unclear-command", unclear, is_once_only=may_hide)
            parts.append(self._unless_granted(verdict, Grant("bash", line.text)))
        for path in named_paths or ():
            for key in ("read", "edit") if line.changes_what_it_names else ("read",):
                if (use := self._on_use(key, path)).decision != "allow" and (
                    key == "read" or use.is_specific
                ):
                    reason = f"it names {path}: {use.reason}"
                    parts.append(Verdict("ask", "named-path", reason, (), True, use.is_once_only))
        return of_all_parts(parts)

    def _on_command(self, command: Command) -> Verdict:
        text = str(command)
        verdicts = [self._by_rules("bash", functools.partial(matches_command, command=text))]
        for other in {str(disguise) for disguise in command.disguises()} - {text}:
            verdict = self._by_rules("bash", functools.partial(matches_command, command=other))
            if verdict.is_specific and verdict.decision != "allow":
                verdicts.append(verdict)
        wide = Grant("bash", beginning, True) if (beginning := command.beginning) else None
        return self._unless_granted(strictest(verdicts), Grant("bash", text), wide)
