"""The syntax of `[permissions]`, which agent files share."""

from typing import Literal

from magent.config.errors import SettingsError

Decision = Literal["allow", "ask", "deny"]

# Permission key or "*" -> a decision, or patterns in first-match order.
Rules = dict[str, Decision | dict[str, Decision]]

# Patterns for `bash` that stand for a kind of command.
LOOKS = "@looks"  # it is proven only to look inside the project
CHECKS = "@checks"  # it tests, builds, lints or formats the project
ASK_UNLESS_LOOKING: dict[str, Decision] = {LOOKS: "allow", "*": "ask"}

DEFAULT_RULES: Rules = {
    "read": "allow",
    "grep": "allow",
    "glob": "allow",
    "edit": "allow",
    "write": "allow",
    "bash": ASK_UNLESS_LOOKING,
    "emacs_eval": "ask",
    "emacs_eval_live": "ask",
    "agent": "allow",
    "update_plan": "allow",
    "ask_user": "allow",
    "web_search": "allow",
    "mcp": "ask",
    "*": "allow",
}


def check_keys(rules: Rules, source: object) -> None:
    """A misspelt key would be a rule that silently does nothing."""
    for key in rules:
        if key not in DEFAULT_RULES:
            raise SettingsError(
                f"Fix {source}: {key!r} is not a permission key. Use {', '.join(DEFAULT_RULES)}."
            )
