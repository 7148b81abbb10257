"""Asks the chosen search source."""

from collections.abc import Mapping
from typing import Annotated

import trio
from msgspec import Meta

from magent.config.errors import MagentError, SettingsError
from magent.config.web import BUILT_IN_SOURCES, SearchSource
from magent.content.text import one_line, printable
from magent.content.tools import ToolResult
from magent.tools.kit.context import Call
from magent.tools.kit.tool import UNLISTED, Arguments, tool
from magent.tools.web.pages import snapshots_of
from magent.tools.web.search_formats import WebHit, build_request, read_hits
from magent.tools.web.snapshots import StoredPages
from magent.tools.web.transfer import check_status, exchange, read_body, time_limit
from magent.workspace.processes.local import run_process

_MAX_BYTES = 2 * 2**20
_CURE = "The user can choose another source with web_search_source."


class WebSearch(Arguments, frozen=True):
    query: Annotated[str, Meta(max_length=2000)]
    max_results: Annotated[int, Meta(ge=1, le=20), UNLISTED] = 5


@tool("web_search", "search", "local", subject="query", read_only=True)
async def web_search(args: WebSearch, call: Call) -> ToolResult:
    """Search the web for titles, URLs and snippets."""
    query, count = args.query, args.max_results
    if not query.strip() or "\0" in query:
        raise MagentError("Give some words to search for.", "invalid_arguments")
    context, name = call.context, call.context.settings.web_search_source
    sources = BUILT_IN_SOURCES | context.settings.search_sources
    if not (source := sources.get(name)):
        raise SettingsError(f"web_search_source is one of {', '.join(sources)}, not {name!r}.")
    key = (context.origin.environment or {}).get(source.api_key_env or "", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SettingsError(f"{source.api_key_env} holds characters that no key has.")

    def shown(text: str | None, width: int) -> str:  # a service may quote the key that it got
        return printable(one_line((text or "").replace(key, "[key]") if key else text or "", width))

    try:
        with time_limit(context.settings.web_timeout, f"Searching with {name}"):
            if source.command:
                body = await _run(source, query, count, key, context.environment)
            else:
                body = await _request(source, name, query, count, key)
        if (hits := await trio.to_thread.run_sync(read_hits, source, body)) is None:
            raise MagentError(f"{name} sent no list of results, but: {_text(body)}", "bad_reply")
    except MagentError as error:
        raise MagentError(f"{shown(str(error), 400)} {_CURE}", error.code) from None
    hits = [
        WebHit(shown(h.url, 2000), shown(h.title, 200), shown(h.content, 400)) for h in hits[:count]
    ]
    return ToolResult(await trio.to_thread.run_sync(_listing, hits, snapshots_of(call)))


async def _request(source: SearchSource, name: str, query: str, count: int, key: str) -> bytes:
    async with exchange(build_request(source, query, count, key), name) as response:
        body = await read_body(response, _MAX_BYTES, name)
    try:
        check_status(response, name)
    except MagentError as error:
        raise MagentError(f"{error} {_text(body)}", error.code) from None
    return body


async def _run(
    source: SearchSource, query: str, count: int, key: str, environment: Mapping[str, str]
) -> bytes:
    own_key = {source.api_key_env: key} if source.api_key_env and key else {}
    variables = {**environment, **own_key, "MAGENT_QUERY": query, "MAGENT_MAX_RESULTS": str(count)}
    output, errors = bytearray(), bytearray()
    ended = await run_process(
        source.command,
        "/",
        variables,
        lambda piece: output.extend(piece[: _MAX_BYTES - len(output)]),
        lambda piece: errors.extend(piece[: _MAX_BYTES - len(errors)]),
    )
    if ended.status:
        raise MagentError(f"{source.command[0]} failed: {_text(bytes(errors))}", "exit_status")
    return bytes(output)


def _text(body: bytes) -> str:
    return body.decode(errors="replace")


def _listing(hits: list[WebHit], snapshots: StoredPages) -> str:
    entries = (f"[{snapshots.add_result(h.url)}] {h.title}\n{h.url}\n{h.content}" for h in hits)
    return "\n\n".join(entry.strip() for entry in entries) or "No results."
