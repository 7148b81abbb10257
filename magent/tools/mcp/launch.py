"""Everything that is needed to start or reach one server."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.mcp import McpServer

_SHORTEST_SECRET = 8


class SignInNeeded(MagentError):
    """`refusal` is the SDK's error, which holds what the server asked for."""

    def __init__(self, name: str, refusal: Exception) -> None:
        super().__init__(f"it needs you to sign in. Say `/mcp login {name}`, or give it a key.")
        self.refusal = refusal


class ServerLaunch(Struct, frozen=True):
    name: str
    config: McpServer
    project: str | None  # None unless it is on this host
    scratch: Path
    kept: Path  # a private folder for what outlasts the session
    environment: Mapping[str, str]  # holds no keys
    key: str  # the value of this server's `api_key_env`

    @property
    def may_sign_in(self) -> bool:
        """Whether it is reached over HTTP, and given no key."""
        has_key = self.config.api_key_env or "authorization" in map(str.lower, self.config.headers)
        return bool(self.config.url) and not has_key

    def without_secrets(self, text: str) -> str:
        """A server's last words, or an HTTP error, may quote what it was given."""
        config = self.config
        tokens = (value.rpartition(" ")[2] for value in config.headers.values())
        for secret in (self.key, config.url or "", *config.env.values(), *tokens):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[…]")
        return text
