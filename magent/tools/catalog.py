"""The one table of tools."""

import functools
from collections.abc import Collection
from typing import Any

from magent.config.discovery import import_all
from magent.config.errors import MagentError
from magent.tools import families
from magent.tools.context import TurnContext
from magent.tools.tool import Tool

Tools = dict[str, Tool[Any]]


@functools.cache
def catalog() -> Tools:
    return {tool.name: tool for family in import_all(families) for tool in family.TOOLS}


def offered(context: TurnContext, wanted: Collection[str] | None) -> Tools:
    """The tools for one turn: all that are usable, or exactly those of `wanted` that are."""
    if unknown := sorted(set(wanted or ()) - set(catalog())):
        raise MagentError(f"There is no tool named {', '.join(unknown)}.", "unknown_tool")
    return {
        name: tool
        for name, tool in catalog().items()
        if (wanted is None or name in wanted)
        and (context.editor or not tool.needs_editor)
        and context.authority.offers(tool.key)
    }
