"""A tool call's title, as words for people."""

from collections.abc import Callable

import msgspec

from magent.content.messages import ToolUse

# With the call's subject, and without one.
_WORDS = {
    "read_file": ("Read {}", "Read a file"),
    "read_tool_output": ("Read more of an earlier result",) * 2,
    "emacs_read": ("Read {} from Emacs", "Read from Emacs"),
    "edit_file": ("Edit {}", "Edit a file"),
    "write_file": ("Write {}", "Write a file"),
    "grep": ("Search lines matching {}", "Search the files"),
    "glob": ("Search files named {}", "Search for files"),
    "bash": ("Run {}", "Run a command"),
    "web_search": ("Search web pages about {}", "Search the web"),
    "web_find": ("Search {} in a web page", "Search a web page"),
    "web_open": ("Fetch {}", "Fetch a web page"),
    "update_plan": ("Update the plan",) * 2,
    "ask_user": ("Ask you: {}", "Ask you"),
    "spawn_agent": ("Start the agent {}", "Start an agent"),
    "send_agent_message": ("Send a message to {}", "Send a message to an agent"),
    "wait_agent": ("Wait for {}", "Wait for the agents"),
    "list_agents": ("List the agents",) * 2,
    "close_agent": ("Stop {}", "Stop an agent"),
}


class _Edits(msgspec.Struct):
    more_files: list[msgspec.Raw] = []


def in_words(use: ToolUse, quote: Callable[[str], str] = str) -> str:
    """A stored title is a tool's name and its subject, or else a command. `quote` the subject."""
    name, _, subject = use.title.partition(" ")
    if name != use.call.name or (use.kind == "execute" and subject):
        return use.title
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        return f"{_spaced(tool).capitalize()} on {quote(server)}"
    if name == "emacs_read":
        subject = _spaced(subject)
    plain = _spaced(name).capitalize()
    if not subject:
        return _WORDS[name][1] if name in _WORDS else plain
    if name == "edit_file" and (more := _more_files(use.call.arguments)):
        return f"Edit {quote(subject)} and {more} more"
    return _WORDS[name][0].format(quote(subject)) if name in _WORDS else f"{plain} {quote(subject)}"


def _more_files(arguments: str) -> int:
    try:
        return len(msgspec.json.decode(arguments, type=_Edits).more_files)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return 0


def _spaced(name: str) -> str:
    return name.replace("_", " ").strip()
