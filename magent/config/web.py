"""The `[search_sources]` tables of config.toml."""

from typing import Literal

from msgspec import Struct


class SearchSource(Struct, frozen=True, forbid_unknown_fields=True):
    """A service that speaks one of the known APIs, or a program that prints results."""

    api: Literal["rss", "tavily", "searxng"] | None = None
    url: str | None = None
    command: tuple[str, ...] = ()
    api_key_env: str | None = None

    def __post_init__(self) -> None:
        if not (self.command or (self.api and self.url)) or (self.command and self.url):
            raise ValueError("A search source needs either `api` and `url`, or `command`")


BUILT_IN_SOURCES = {
    "bing": SearchSource("rss", "https://www.bing.com/search?format=rss&mkt=en-US"),
    "tavily": SearchSource("tavily", "https://api.tavily.com/search", (), "TAVILY_API_KEY"),
}
