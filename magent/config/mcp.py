"""The `[mcp_servers]` tables of config.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class McpServer(Struct, frozen=True, forbid_unknown_fields=True):
    """A program that speaks MCP on its standard streams, or the address of a server."""

    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    in_project: bool = False  # `python -m` and `npx` run code that they find in their folder

    url: str | None = None
    transport: Literal["http", "sse"] = "http"
    headers: dict[str, str] = {}

    api_key_env: str | None = None
    enabled: bool = True
    tools: tuple[str, ...] | None = None
    startup_wait: Annotated[float, Meta(ge=0)] = 5
    startup_timeout: Annotated[float, Meta(gt=0)] = 60
    call_timeout: Annotated[float, Meta(gt=0)] = 300

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError("An MCP server needs either `command` or `url`")
