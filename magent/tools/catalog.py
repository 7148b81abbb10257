"""The one table of tools."""

import functools
import importlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from magent.config.errors import MagentError, SettingsError
from magent.config.permissions import DEFAULT_RULES
from magent.tools.kit.context import TurnContext
from magent.tools.kit.tool import Tool

Tools = dict[str, Tool[Any]]


@functools.cache
def catalog() -> Tools:
    """What each feature's folder lists as `TOOLS` in its tools.py."""
    folders = sorted(file.parent.name for file in Path(__file__).parent.glob("*/tools.py"))
    features = (importlib.import_module(f"{__package__}.{folder}.tools") for folder in folders)
    return {tool.name: tool for feature in features for tool in feature.TOOLS}


def offered(
    context: TurnContext, wanted: Collection[str] | None, extra: Tools | None = None
) -> Tools:
    """The tools for one turn: all that are usable, or exactly those of `wanted` that are."""
    known = catalog() | (extra or {})
    if unknown := sorted(set(wanted or ()) - set(known)):
        raise MagentError(f"There is no tool named {', '.join(unknown)}.", "unknown_tool")
    keys = {key for key in {tool.key for tool in known.values()} if context.authority.offers(key)}
    enabled = context.settings.enable_tools
    for name in enabled or ():
        if name not in known and name not in DEFAULT_RULES and not name.startswith("mcp__"):
            raise SettingsError(f"Fix enable_tools: {name!r} is not a tool or a permission key.")
    return {
        name: tool
        for name, tool in known.items()
        if tool.key in keys
        and (wanted is None or name in wanted)
        and (enabled is None or tool.is_among(enabled))
        and (context.editor or not tool.needs_editor)
    }
