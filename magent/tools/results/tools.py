"""Paging through an output that was too long to return."""

from typing import Annotated

import trio
from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.tools import ToolResult
from magent.tools.kit.context import Call
from magent.tools.kit.spill import read_page
from magent.tools.kit.tool import UNLISTED, Arguments, tool

PAGE = 8_000


class ReadToolOutput(Arguments, frozen=True):
    result_id: str
    start_character: Annotated[int, Meta(ge=1)] = 1
    character_count: Annotated[int, Meta(ge=1), UNLISTED] = PAGE


@tool("read", "read", "local", subject="result_id", read_only=True)
async def read_tool_output(args: ReadToolOutput, call: Call) -> ToolResult:
    """Read a page of a result that was cut short."""
    context, start, count = call.context, args.start_character, min(args.character_count, PAGE)
    page, total = await trio.to_thread.run_sync(
        read_page, context.paths, context.thread.id, args.result_id, start - 1, count
    )
    if not page:
        raise MagentError(f"That output has only {total} characters.", "invalid_arguments")
    end = start + len(page) - 1
    more = f"true next_start_character={end + 1}" if end < total else "false"
    return ToolResult(
        f"[characters={start}-{end} total_characters={total} has_more={more}]\n{page}"
    )


TOOLS = (read_tool_output,)
