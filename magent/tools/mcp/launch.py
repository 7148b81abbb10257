"""Everything that is needed to start or reach one server."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from magent.config.mcp import McpServer

_SHORTEST_SECRET = 8


class Launch(Struct, frozen=True):
    name: str
    config: McpServer
    project: str | None  # None unless it is on this host
    scratch: Path
    environment: Mapping[str, str]  # holds no keys
    key: str  # the value of this server's `api_key_env`

    def without_secrets(self, text: str) -> str:
        """A server's last words, or an HTTP error, may quote what it was given."""
        config = self.config
        tokens = (value.rpartition(" ")[2] for value in config.headers.values())
        for secret in (self.key, config.url or "", *config.env.values(), *tokens):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[…]")
        return text
