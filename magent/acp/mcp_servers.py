"""The `mcpServers` that a client sends when it opens a session."""

from typing import Literal

from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.mcp import McpServer


class _Pair(Struct, frozen=True):
    name: str
    value: str


class ClientServer(Struct, frozen=True):
    """An empty list may be null, which is how Emacs writes one."""

    name: str
    type: Literal["stdio", "http", "sse"] = "stdio"
    command: str | None = None
    args: tuple[str, ...] | None = None
    env: tuple[_Pair, ...] | None = None
    url: str | None = None
    headers: tuple[_Pair, ...] | None = None


def as_settings(servers: tuple[ClientServer, ...] | None) -> dict[str, McpServer]:
    return {server.name: _as_setting(server) for server in servers or ()}


def _as_setting(server: ClientServer) -> McpServer:
    try:
        return McpServer(
            command=server.command,
            args=server.args or (),
            env={pair.name: pair.value for pair in server.env or ()},
            url=server.url,
            transport="sse" if server.type == "sse" else "http",
            headers={pair.name: pair.value for pair in server.headers or ()},
        )
    except ValueError as error:
        raise MagentError(f"{error}. Fix {server.name!r} in mcpServers.", "invalid") from None
