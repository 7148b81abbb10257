"""Opening a page into a snapshot, and showing parts of it."""

import itertools
import os
import sys
from typing import Annotated

import httpx
import trio
from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.tools import ToolResult
from magent.permissions.grants import Grant
from magent.tools.calls.approvals import confirm
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool
from magent.tools.web.fetch import Download, fetch
from magent.tools.web.snapshots import StoredPage, StoredPages
from magent.tools.web.transfer import time_limit, web_url
from magent.workspace.processes.local import run_process

PART = 8_000
MAX_MATCHES = 20
_AROUND = 120


Position = Annotated[int, Meta(ge=1)]


class WebOpen(Arguments, frozen=True):
    url: str
    start_character: Position = 1


class WebFind(Arguments, frozen=True):
    page: str
    pattern: Annotated[str, Meta(max_length=200)]
    start_character: Position = 1


@tool("web_search", "fetch", "local", subject="url", read_only=True)
async def web_open(args: WebOpen, call: Call) -> ToolResult:
    """Read HTML, text or PDF by URL or result id. To read on, pass the page id as url."""
    return ToolResult(_part(await _open(args.url.strip(), call), args.start_character))


@tool("web_search", "search", "local", subject="pattern", read_only=True)
async def web_find(args: WebFind, call: Call) -> ToolResult:
    """Find literal text, in any case, by a page id from web_open."""
    if not args.pattern.strip():
        raise MagentError("The pattern is empty. Give some words to find.", "invalid_arguments")
    page = await trio.to_thread.run_sync(snapshots_of(call).page, args.page)
    return ToolResult(
        await trio.to_thread.run_sync(_found, page, args.pattern, args.start_character)
    )


def snapshots_of(call: Call) -> StoredPages:
    return StoredPages(call.context.paths.session_folder(call.context.thread.header.id))


async def _open(target: str, call: Call) -> StoredPage:
    """`target` is a URL, a search result's reference, or the id of a page that is open."""
    snapshots, seconds = snapshots_of(call), call.context.settings.web_timeout
    if target.startswith("page-"):
        return await trio.to_thread.run_sync(snapshots.page, target)
    if target.startswith("result-"):
        target = await trio.to_thread.run_sync(snapshots.result_url, target)

    async def consent(url: httpx.URL, addresses: list[str]) -> None:
        place = f"{url.scheme}://{url.netloc.decode()} at {', '.join(sorted(addresses))}"
        question = f"Open {url}\nIt is not on the public internet: {place}"
        await confirm(call, question, grant=Grant("web_search", place))

    download = await fetch(web_url(target), consent, seconds)
    with time_limit(seconds, f"Reading {download.url}"):
        extracted = await trio.to_thread.run_sync(call.context.masker.mask, await extract(download))
    return await trio.to_thread.run_sync(snapshots.add_page, download.url, extracted)


async def extract(download: Download) -> bytes:
    program = [sys.executable, "-P", "-m", "magent.tools.web.extractor"]
    argv = [*program, download.url, download.media_type, download.charset]
    environment = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    output = bytearray()
    ended = await run_process(argv, "/", environment, output.extend, lambda _: None, download.body)
    if ended.status:
        reason = output[:1000].decode(errors="replace") or "Its parser failed."
        raise MagentError(f"Cannot read {download.url}: {reason}", "unreadable")
    return bytes(output)


def _part(page: StoredPage, start: int) -> str:
    total = len(page.text)
    if start > total:
        raise MagentError(f"{page.id} has only {total} characters.", "invalid_arguments")
    end = min(start - 1 + PART, total)
    more = f" next_start_character={end + 1}" if end < total else ""
    header = f"[page={page.id} total_characters={total}{more}]\n{page.title} <{page.url}>"
    return f"{header}\n\n{page.text[start - 1 : end]}"


def _found(page: StoredPage, phrase: str, start: int) -> str:
    spans = (span for span in page.matches(phrase) if span[0] >= start - 1)
    rows = [
        f"{first + 1}: {' '.join(page.text[max(first - _AROUND, 0) : last + _AROUND].split())}"
        for first, last in itertools.islice(spans, MAX_MATCHES)
    ]
    if not rows:
        return f"No match in {page.id}."
    more = f" next_start_character={later[0] + 1}" if (later := next(spans, None)) else ""
    return "\n".join([f"[page={page.id}{more}] Each match, after its character position:", *rows])
