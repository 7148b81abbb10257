"""Permission rules, and how one table answers one question."""

import functools
import os
import re

from magent.config.permissions import Decision, Rules

_ENV_GUARD: dict[str, Decision] = {"*.env.example": "allow", "*.env": "deny", "*.env.*": "deny"}
DEFAULT_RULES: Rules = {
    "read": {**_ENV_GUARD, "*": "allow"},
    "edit": {**_ENV_GUARD, "*": "allow"},
    "write": {**_ENV_GUARD, "*": "ask"},
    "bash": "ask",
    "emacs_eval": "ask",
    "emacs_eval_live": "ask",
    "*": "allow",
}

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def look_up(rules: Rules, key: str, path: str | None, root: str) -> Decision | None:
    """The exact key, then the wildcard. Within either, the first pattern that matches."""
    for rule in (rules.get(key), rules.get("*")):
        if isinstance(rule, str):
            return rule
        for pattern, decision in (rule or {}).items():
            if pattern == "*" or (path is not None and matches_path(pattern, path, root)):
                return decision
    return None


def matches_path(pattern: str, path: str, root: str) -> bool:
    if "/" not in pattern:
        return bool(_compile(pattern).fullmatch(os.path.basename(path)))
    names = (path, path.removeprefix(f"{root}/"))
    return any(_compile(pattern).fullmatch(name) for name in names)


@functools.lru_cache(1024)
def _compile(pattern: str) -> re.Pattern[str]:
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", pattern)
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.S)
