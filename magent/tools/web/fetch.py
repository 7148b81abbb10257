"""Downloads a page, with consent for each step that leaves the public internet."""

import socket
from collections.abc import Awaitable, Callable

import httpx
import trio
from msgspec import Struct

from magent.config.errors import MagentError
from magent.tools.web.addresses import is_public
from magent.tools.web.transfer import check_status, exchange, read_body, time_limit, web_url

MAX_BYTES = 20 * 2**20
MAX_REDIRECTS = 10
_ACCEPT = "text/markdown, text/html;q=0.9, text/*;q=0.8, application/pdf;q=0.8, */*;q=0.1"

# Gets a URL and the private addresses that it leads to. Raises unless they may be used.
Consent = Callable[[httpx.URL, list[str]], Awaitable[None]]


class Download(Struct, frozen=True):
    url: str  # after redirects
    media_type: str
    charset: str
    body: bytes


async def fetch(url: httpx.URL, consent: Consent, seconds: float) -> Download:
    """`seconds` is for all the steps together. The user's time to answer does not count."""
    with time_limit(seconds, f"Loading {url}") as clock:
        for _ in range(MAX_REDIRECTS + 1):
            if url.userinfo:
                raise MagentError(
                    "A URL with a user name or password is not opened.", "invalid_url"
                )
            addresses = await _resolve(url)
            if private := [address for address in addresses if not is_public(address)]:
                left, clock.relative_deadline = clock.relative_deadline, float("inf")
                await consent(url, private)
                clock.relative_deadline = max(left, 0)
            step = await _get_from_any(url, addresses)
            if isinstance(step, Download):
                return step
            url = step
    raise MagentError(f"Gave up at {url}, after {MAX_REDIRECTS} redirects.", "redirects")


async def _resolve(url: httpx.URL) -> list[str]:
    try:
        found = await trio.socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise MagentError(f"Cannot find the host {url.host}. Check the URL.", "no_host") from None
    addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
    return sorted(addresses, key=lambda address: ":" in address)  # IPv6 is more often broken


async def _get_from_any(url: httpx.URL, addresses: list[str]) -> Download | httpx.URL:
    for address in addresses[:-1]:
        try:
            return await _get(url, address)
        except MagentError as error:
            if error.code != "unreachable":
                raise
    return await _get(url, addresses[-1])


async def _get(url: httpx.URL, address: str) -> Download | httpx.URL:
    """Connect to the very address that was checked: a second look-up could give another."""
    request = httpx.Request(
        "GET",
        url.copy_with(host=address),
        headers={"host": url.netloc.decode(), "accept": _ACCEPT},
        extensions={"sni_hostname": url.raw_host.decode()},  # the certificate must match this
    )
    async with exchange(request, url.host, direct=True) as response:
        if response.has_redirect_location:
            return web_url(response.headers["location"], url)
        check_status(response, str(url))
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        body = await read_body(response, MAX_BYTES, url.host)
        return Download(str(url), media_type, response.charset_encoding or "", body)
