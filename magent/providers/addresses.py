"""A provider's address, in whichever form it was pasted."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

from magent.config.providers import Api

_ENDPOINTS: dict[Api, str] = {
    "openai-chat": "/chat/completions$",
    "openai-responses": "/responses$",
    "anthropic": "/v1/messages$",
    "gemini": r"/models/[^/]+:\w+$",
    "ollama": "/api/(chat|generate)$",
    "bedrock": "/model/[^/]+/converse(-stream)?$",
}


def parse(text: str) -> SplitResult | None:
    """None unless it is a web address. Without a scheme, only a nearby host gets plain HTTP."""
    text = text.strip()
    try:
        if "://" not in text:
            text = f"{'http' if _is_near(urlsplit(f'//{text}').hostname) else 'https'}://{text}"
        address = urlsplit(text)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address._replace(path=address.path.rstrip("/"), fragment="")
    except ValueError:
        pass
    return None


def api_at(address: SplitResult) -> Api | None:
    """The format that a whole endpoint's path names."""
    return next((api for api, end in _ENDPOINTS.items() if re.search(end, address.path)), None)


def base_of(address: SplitResult) -> str:
    """Without its query, and without the part of the path that a wire format adds."""
    path = re.sub("|".join(_ENDPOINTS.values()), "", address.path)
    return address._replace(path=path, query="").geturl()


def with_query(url: str, query: str) -> str:
    address = urlsplit(url)
    pairs = dict.fromkeys(filter(None, f"{address.query}&{query}".split("&")))
    return address._replace(query="&".join(pairs)).geturl()


def versioned(url: str) -> str:
    """Local servers show their address without the `/v1` that they need."""
    address = urlsplit(url)
    is_bare = address.path in ("/chat/completions", "/responses")
    return address._replace(path=f"/v1{address.path}").geturl() if is_bare else url


def is_azure(url: str) -> bool:
    address = urlsplit(url)
    return "api-version=" in address.query or (address.hostname or "").endswith(".azure.com")


def _is_near(host: str | None) -> bool:
    try:
        return not ipaddress.ip_address(host or "").is_global
    except ValueError:
        return not host or "." not in host or host.endswith((".local", ".lan", ".internal"))
