"""The one table of tools, and which of them can be used."""

import functools
import importlib
from collections.abc import Collection
from pathlib import Path

from magent.config.errors import MagentError, SettingsError
from magent.config.permissions import DEFAULT_RULES
from magent.config.settings import Settings
from magent.permissions.authority import Authority
from magent.tools.kit.tool import Tools


@functools.cache
def catalog() -> Tools:
    """What each feature's folder lists as `TOOLS` in its tools.py."""
    folders = sorted(file.parent.name for file in Path(__file__).parent.glob("*/tools.py"))
    features = (importlib.import_module(f"{__package__}.{folder}.tools") for folder in folders)
    return {tool.name: tool for feature in features for tool in feature.TOOLS}


def usable(settings: Settings, has_editor: bool, from_servers: Tools) -> Tools:
    """The tools that exist, are enabled and can run here, whatever the agent."""
    known, enabled = catalog() | from_servers, settings.enable_tools
    for name in enabled or ():
        if name not in known and name not in DEFAULT_RULES and not is_from_server(name):
            raise SettingsError(f"Fix enable_tools: {name!r} is not a tool or a permission key.")
    return {
        name: tool
        for name, tool in known.items()
        if (enabled is None or tool.is_among(enabled)) and (has_editor or not tool.needs_editor)
    }


def offered(
    authority: Authority, has_editor: bool, from_servers: Tools, wanted: Collection[str] | None
) -> Tools:
    """The tools of one turn: all that its agent may use, or exactly those of `wanted`."""
    if unknown := sorted(set(wanted or ()) - {*catalog(), *from_servers}):
        raise MagentError(f"There is no tool named {', '.join(unknown)}.", "unknown_tool")
    tools = usable(authority.settings, has_editor, from_servers)
    keys = set(filter(authority.offers, {tool.key for tool in tools.values()}))
    return {
        name: tool
        for name, tool in tools.items()
        if tool.key in keys and (wanted is None or name in wanted)
    }


def is_from_server(name: str) -> bool:
    return name.startswith("mcp__")
