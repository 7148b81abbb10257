"""How each kind of search source is asked, and how it answers. No I/O."""

import httpx
import msgspec
from msgspec import Struct

from magent.config.web import SearchSource
from magent.content.text import decode_json
from magent.tools.web.transfer import web_url


class WebHit(Struct, frozen=True):
    url: str
    title: str | None = None
    content: str | None = None


class _Results(Struct, frozen=True):
    results: list[WebHit]


def build_request(source: SearchSource, query: str, count: int, key: str) -> httpx.Request:
    url = web_url(source.url or "")
    headers = {"authorization": f"Bearer {key}"} if key else {}
    if source.api == "tavily":
        body = {"query": query, "max_results": count, "search_depth": "basic"}
        keyless = {"x-tavily-access-mode": "keyless"}
        return httpx.Request("POST", url, json=body, headers=headers or keyless)
    parameters = {"q": query} | ({"format": "json"} if source.api == "searxng" else {})
    return httpx.Request("GET", url.copy_merge_params(parameters), headers=headers)


def read_hits(source: SearchSource, body: bytes) -> list[WebHit] | None:
    """None if `body` is not a list of results at all, such as a page that asks for a CAPTCHA."""
    try:
        if source.api == "rss":
            return _read_feed(body)
        return decode_json(body, msgspec.json.Decoder(_Results)).results
    except (SyntaxError, msgspec.DecodeError, ValueError, LookupError):
        return None


def _read_feed(body: bytes) -> list[WebHit] | None:
    import html  # noqa: PLC0415
    from xml.etree import ElementTree  # noqa: PLC0415

    feed = ElementTree.fromstring(body)
    if feed.tag != "rss":
        return None
    return [
        WebHit(link, item.findtext("title"), html.unescape(item.findtext("description", "")))
        for item in feed.iterfind("channel/item")
        if (link := item.findtext("link", "").strip())
    ]
