"""Where Claude Code, Codex and OpenCode keep the files that Magent can use as they are."""

import functools
import os
from typing import Literal, NamedTuple

from magent.config.errors import SettingsError
from magent.config.paths import Paths
from magent.config.settings import SettingsFile

Kind = Literal["instructions", "commands", "agents", "skills"]


class _OtherAgent(NamedTuple):
    variable: str  # names another home for it
    usual_home: str
    personal: dict[Kind, tuple[str, ...]]  # below its home


_OTHERS = (
    _OtherAgent(
        "CLAUDE_CONFIG_DIR",
        "~/.claude",
        {
            "instructions": ("CLAUDE.md",),
            "commands": ("commands",),
            "agents": ("agents",),
            "skills": ("skills",),
        },
    ),
    _OtherAgent(
        "CODEX_HOME",
        "~/.codex",
        {
            "instructions": ("AGENTS.override.md", "AGENTS.md"),
            "commands": ("prompts",),
            "skills": ("skills",),
        },
    ),
    _OtherAgent(
        "XDG_CONFIG_HOME",
        "~/.config",
        {
            "instructions": ("opencode/AGENTS.md",),
            "commands": ("opencode/commands", "opencode/command"),
            "agents": ("opencode/agents", "opencode/agent"),
            "skills": ("opencode/skills", "opencode/skill"),
        },
    ),
)
_VARIABLES = ("HOME", *(other.variable for other in _OTHERS))

# Below a project's root. Here too, the first that has a name wins.
IN_PROJECT: dict[Kind, tuple[str, ...]] = {
    "instructions": (".claude/CLAUDE.md", "CLAUDE.local.md"),
    "commands": (".claude/commands", ".opencode/commands", ".opencode/command"),
    "agents": (".claude/agents", ".opencode/agents", ".opencode/agent"),
    "skills": (".claude/skills", ".opencode/skills", ".opencode/skill"),
}
MCP_FILE = ".mcp.json"

_settings_file = functools.lru_cache(16)(lambda paths: SettingsFile(paths.settings))


def are_used(paths: Paths) -> bool:
    """For callers that have no settings at hand."""
    try:
        return _settings_file(paths).current().use_other_agents_files
    except SettingsError:  # the next turn reports it
        return False


def personal(kind: Kind, is_used: bool) -> list[str]:
    """The user's places of this kind, the one that wins first. They need not exist."""
    return _personal_places(kind, *map(os.environ.get, _VARIABLES)) if is_used else []


def in_project(kind: Kind, root: str, is_used: bool) -> list[str]:
    """The project's, likewise."""
    return [f"{root}/{name}" for name in IN_PROJECT[kind]] if is_used else []


@functools.lru_cache(16)
def _personal_places(kind: Kind, users_home: str | None, *homes: str | None) -> list[str]:
    """`users_home`, which `~` stands for, is here to key the cache."""
    return [
        os.path.abspath(os.path.join(os.path.expanduser(home or other.usual_home), name))
        for other, home in zip(_OTHERS, homes, strict=True)
        for name in other.personal.get(kind, ())
    ]
