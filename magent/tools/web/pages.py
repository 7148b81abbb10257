"""Opening a page into a snapshot, and showing parts of it."""

import itertools
import os
import sys

import httpx
import trio

from magent.config.errors import MagentError
from magent.permissions.grants import Grant
from magent.tools.calls.approvals import confirm
from magent.tools.kit.context import Call
from magent.tools.web.fetch import Download, fetch
from magent.tools.web.snapshots import StoredPage, StoredPages
from magent.tools.web.transfer import time_limit, web_url
from magent.workspace.processes.local import run_process

PART = 8_000
MAX_MATCHES = 20
_AROUND = 120


def snapshots_of(call: Call) -> StoredPages:
    return StoredPages(call.context.paths.session_folder(call.context.thread.header.id))


async def open_page(target: str, start: int, call: Call) -> str:
    """`target` is a URL, a search result's reference, or the id of a page that is open."""
    snapshots, seconds = snapshots_of(call), call.context.settings.web_timeout
    if target.startswith("page-"):
        return _part(await trio.to_thread.run_sync(snapshots.page, target), start)
    if target.startswith("result-"):
        target = await trio.to_thread.run_sync(snapshots.result_url, target)

    async def consent(url: httpx.URL, addresses: list[str]) -> None:
        place = f"{url.scheme}://{url.netloc.decode()} at {', '.join(sorted(addresses))}"
        question = f"Open {url}\nIt is not on the public internet: {place}"
        await confirm(call, question, grant=Grant("web_search", place))

    download = await fetch(web_url(target), consent, seconds)
    with time_limit(seconds, f"Reading {download.url}"):
        extracted = await trio.to_thread.run_sync(
            call.context.masker.mask, await _extract(download)
        )
    return _part(await trio.to_thread.run_sync(snapshots.add_page, download.url, extracted), start)


async def find_in_page(id: str, phrase: str, start: int, call: Call) -> str:
    if not phrase.strip():
        raise MagentError("The pattern is empty. Give some words to find.", "invalid_arguments")
    return await trio.to_thread.run_sync(lambda: _found(snapshots_of(call).page(id), phrase, start))


async def _extract(download: Download) -> bytes:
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
