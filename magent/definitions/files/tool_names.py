"""What other agents call Magent's tools."""

from magent.config.permissions import DEFAULT_RULES
from magent.tools.catalog import catalog

_ALIASES = {
    "read": "read_file",
    "notebookread": "read_file",
    "write": "write_file",
    "edit": "edit_file",
    "multiedit": "edit_file",
    "notebookedit": "edit_file",
    "patch": "edit_file",
    "ls": "glob",
    "list": "glob",
    "bashoutput": "bash",
    "killshell": "bash",
    "task": "spawn_agent",
    "agent": "spawn_agent",
    "todoread": "update_plan",
    "todowrite": "update_plan",
    "webfetch": "web_open",
    "websearch": "web_search",
}


def tool_name(name: str) -> str:
    """Magent's name for a tool, or `name` itself if Magent has no such tool."""
    lower = name.lower()
    return _ALIASES.get(lower, lower if lower in catalog() else name)


def permission_key(name: str) -> str | None:
    """The key that governs the tool `name`, which may itself be a key."""
    if tool := catalog().get(tool_name(name)):
        return tool.key
    return name if name in DEFAULT_RULES else None
