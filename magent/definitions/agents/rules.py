"""The many ways in which an agent file limits tools, turned into Magent's rules."""

import difflib
import re

from magent.config.permissions import DEFAULT_RULES, Decision, Rules
from magent.content.text import valid_unicode
from magent.definitions.agents.agent import PLAN_ONLY
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.frontmatter import Document, switch
from magent.definitions.files.tool_names import permission_key
from magent.permissions.rules import STRICTNESS
from magent.tools.catalog import catalog

_Rule = Decision | dict[str, Decision]
_ITEM = r"([^\s(\u2018-\u201f]+)(?:\s*\(([^)]*)\)?)?"  # curly quotes are no part of a name


def read_permissions(file: Document, warnings: list[str]) -> Rules:
    """The rules that are laid over the default table."""
    opencode = _table(file.value("permission"), "permission", warnings)
    if "edit" in opencode:  # there, it covers every change to a file
        opencode.setdefault("write", opencode["edit"])
    translated = {key: _from_opencode(key, rule) for key, rule in opencode.items()}
    return translated | _table(file.value("permissions"), "permissions", warnings)


def read_restrictions(file: Document, warnings: list[str]) -> tuple[Rules, ...]:
    """Tables that only take away: a tool that is listed still asks if it otherwise would."""
    own = file.value("restrictions")
    tables = [_table(t, "restrictions", warnings) for t in (own if type(own) is list else [own])]
    for key in ("tools", "allowed-tools"):
        if isinstance(value := file.value(key), dict):
            tables.append(_switches(value, warnings))
        elif value is not None:
            tables.append({"*": "deny", **_listed(file.words(key), "allow", warnings)})
    tables.append(_listed(file.words("disallowedTools"), "deny", warnings))
    if file.word("permissionMode") == "plan":
        tables.append(PLAN_ONLY)
    return tuple(filter(None, tables))


def _listed(names: tuple[str, ...], decision: Decision, warnings: list[str]) -> Rules:
    """Claude Code's lists, whose items are such as `Read` or `Bash(git diff:*)`."""
    rules: Rules = {}
    for name, pattern in (item for each in names for item in re.findall(_ITEM, each)):
        if name.startswith("mcp__"):  # a server, or one of its tools
            _add_patterns(rules, "mcp", (name, f"{name}__*"), decision)
        elif not (key := _key(name, warnings)):
            continue
        elif pattern in ("", "*"):
            rules[key] = decision
        elif key in ("bash", "read", "write", "edit"):
            _add_patterns(rules, key, (re.sub(r":\*$", " *", pattern),), decision)
        else:  # Magent cannot match such a pattern, so the user decides call by call
            rules.setdefault(key, "ask")
    return rules


def _switches(switches: dict[object, object], warnings: list[str]) -> Rules:
    """OpenCode's map of booleans. A tool that it does not name stays as it was."""
    decisions: dict[str, Decision] = {
        str(name): "allow" if switch(on, "tools") else "deny" for name, on in switches.items()
    }
    from_servers = [name for name in decisions if not permission_key(name) and "_" in name]
    rules = _table({n: d for n, d in decisions.items() if n not in from_servers}, "tools", warnings)
    for name in reversed(from_servers):  # written SERVER_TOOL
        _add_patterns(rules, "mcp", (f"mcp__{name.replace('_', '_*')}",), decisions[name])
    return rules


def _add_patterns(rules: Rules, key: str, patterns: tuple[str, ...], decision: Decision) -> None:
    if isinstance(rule := rules.setdefault(key, {}), dict):
        rule |= dict.fromkeys(map(valid_unicode, patterns), decision)


def _table(value: object, field: str, warnings: list[str]) -> Rules:
    if value is None:
        return {}
    rules: Rules = {}
    for name, given in (value if isinstance(value, dict) else {"*": value}).items():
        if not (key := _key(str(name), warnings)):
            _refuse_misspelling(str(name), given, field)
            continue
        rule: _Rule = (
            {valid_unicode(str(pattern)): _decision(d, field) for pattern, d in given.items()}
            if isinstance(given, dict)
            else _decision(given, field)
        )
        rules[key] = max(rule, rules.get(key, rule), key=_strictness)
    return rules


def _refuse_misspelling(name: str, rule: object, field: str) -> None:
    """A rule for a tool that Magent lacks governs nothing. But `bsah: deny` must not be lost."""
    if field in ("permissions", "restrictions") and str(rule).lower() != "allow":
        for meant in difflib.get_close_matches(name.lower(), [*DEFAULT_RULES, *catalog()], 1, 0.75):
            raise DefinitionError(f"`{field}` names {name!r}, which is no tool; is it {meant!r}?")


def _strictness(rule: _Rule) -> float:
    """Several foreign tools can share one key, and then the strictest rule stands."""
    return STRICTNESS[rule] if isinstance(rule, str) else 1.5


def _decision(value: object, field: str) -> Decision:
    for decision in STRICTNESS:
        if str(value).lower() == decision:
            return decision
    raise DefinitionError(f"`{field}` takes allow, ask or deny, not {value!r:.60}")


def _key(name: str, warnings: list[str]) -> str | None:
    if not (key := permission_key(name)):
        warnings.append(f"Magent has no tool {name!r}")
    return key


def _from_opencode(key: str, rule: _Rule) -> _Rule:
    """There the last match wins, and a `*` in a path crosses folders."""
    if isinstance(rule, str):
        return rule
    return {
        re.sub(r"\*+", "**", pattern) if key != "bash" and "/" in pattern else pattern: decision
        for pattern, decision in reversed(rule.items())
    }
