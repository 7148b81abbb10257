"""The two services that the skill manager asks. Neither gets any credentials."""

from urllib.parse import quote

import httpx
import msgspec
from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.settings import Settings
from magent.content.text import decode_json, one_line, printable
from magent.definitions.manager.sources import GitHubSource
from magent.tools.web.transfer import check_status, exchange, read_body, time_limit, web_url

MAX_ARCHIVE = 100 * 2**20
_TOP = 10


class SearchHit(Struct, frozen=True):
    name: str
    source: str  # as `install` takes it
    installs: int


class _Listed(Struct, frozen=True):
    name: str
    id: str | None = None
    source: str | None = None
    installs: int | None = None


class _Reply(Struct, frozen=True):
    skills: list[_Listed]


async def find_skills(query: str, settings: Settings) -> list[SearchHit]:
    """The most installed skills that match."""
    if not query.strip():
        raise MagentError("Give some words to search for.", "invalid")
    url = web_url(settings.skill_search_endpoint).copy_merge_params({"q": query, "limit": _TOP})
    with time_limit(15, f"Searching {url.host}"):
        body = await _get(url, url.host, 2**20)
    try:
        listed = decode_json(body, msgspec.json.Decoder(_Reply)).skills
    except msgspec.DecodeError:
        raise MagentError(
            f"{url.host} sent no list of skills. Check skill_search_endpoint.", "bad_reply"
        ) from None
    return sorted(map(_found, listed), key=lambda found: -found.installs)[:_TOP]


async def download_archive(source: GitHubSource, settings: Settings) -> bytes:
    base = settings.skill_archive_endpoint.rstrip("/")
    url = web_url(f"{base}/{source.repository}/tar.gz/{quote(source.ref)}")
    try:
        with time_limit(120, f"Downloading {source.repository}"):
            return await _get(url, url.host, MAX_ARCHIVE)
    except MagentError as error:
        raise MagentError(
            f"Cannot get {source.repository} at {source.ref}: {error} "
            "If it is private or very large, clone it and install from the folder.",
            error.code,
        ) from None


async def _get(url: httpx.URL, name: str, limit: int) -> bytes:
    async with exchange(httpx.Request("GET", url), name) as response:
        check_status(response, name)
        return await read_body(response, limit, name)


def _found(listed: _Listed) -> SearchHit:
    repository = listed.source or "/".join((listed.id or "").split("/")[:2])
    name, source = (
        printable(one_line(t, 200)) for t in (listed.name, f"{repository}@{listed.name}")
    )
    return SearchHit(name, source, listed.installs or 0)
