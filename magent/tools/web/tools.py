"""Searching and reading the web."""

from typing import Annotated

from msgspec import Meta

from magent.content.tools import ToolResult
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool

Position = Annotated[int, Meta(ge=1)]


class WebSearch(Arguments, frozen=True):
    query: Annotated[str, Meta(max_length=2000)]
    max_results: Annotated[int, Meta(ge=1, le=20)] = 5


class WebOpen(Arguments, frozen=True):
    url: str
    start_character: Position = 1


class WebFind(Arguments, frozen=True):
    page: str
    pattern: Annotated[str, Meta(max_length=200)]
    start_character: Position = 1


@tool("web_search", "search", "local", subject="query", read_only=True)
async def web_search(args: WebSearch, call: Call) -> ToolResult:
    """Search the web for titles, URLs and snippets."""
    from magent.tools.web.search import search

    return ToolResult(await search(args.query, args.max_results, call))


@tool("web_search", "fetch", "local", subject="url", read_only=True)
async def web_open(args: WebOpen, call: Call) -> ToolResult:
    """Read HTML, text or PDF by URL or result id. To read on, pass the page id as url."""
    from magent.tools.web.pages import open_page

    return ToolResult(await open_page(args.url.strip(), args.start_character, call))


@tool("web_search", "search", "local", subject="pattern", read_only=True)
async def web_find(args: WebFind, call: Call) -> ToolResult:
    """Find literal text, in any case, by a page id from web_open."""
    from magent.tools.web.pages import find_in_page

    return ToolResult(await find_in_page(args.page, args.pattern, args.start_character, call))


TOOLS = (web_search, web_open, web_find)
