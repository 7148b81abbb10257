"""One conversation with a server, through the SDK. This takes 0.4 s to import."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import trio
from mcp import Client, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.blocks import Block, Text, as_text
from magent.content.tools import ToolResult
from magent.tools.mcp.launch import ServerLaunch
from magent.tools.mcp.listings import Listing
from magent.tools.mcp.program import ServerProcess
from magent.tools.mcp.prompts import ServerPrompt
from magent.tools.mcp.translation import to_blocks, to_prompt, to_result, to_spec, tool_name
from magent.tools.mcp.transports import open_transport
from magent.version import VERSION

if TYPE_CHECKING:
    from magent.tools.mcp.oauth import Tokens

_MAX_PAGES = 100
_BEYOND_USE = (ConnectionClosedError, SessionNotFoundError)

Page = TypeVar("Page", bound=types.PaginatedResult)


class ServerListener(Protocol):
    def adopt_tools(self, listing: Listing) -> None: ...

    def adopt_prompts(self, prompts: dict[str, ServerPrompt]) -> None:
        """They are keyed by the name of their command."""


class McpConnection:
    def __init__(
        self,
        launch: ServerLaunch,
        client: Client,
        tokens: "Tokens | None",
        listener: ServerListener,
    ) -> None:
        self._launch, self._client = launch, client
        self._tokens, self._listener = tokens, listener

    async def list_offers(self) -> None:
        client, server = self._client, self._launch.name
        if client.server_capabilities.prompts:
            with contextlib.suppress(MCPError, ValueError):  # its tools are of use without them
                prompts = [p for page in await _pages(client.list_prompts) for p in page.prompts]
                named = {tool_name(server, prompt.name): to_prompt(prompt) for prompt in prompts}
                self._listener.adopt_prompts(named)
        pages = await _pages(client.list_tools) if client.server_capabilities.tools else []
        self._listener.adopt_tools({t.name: to_spec(server, t) for p in pages for t in p.tools})

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Raises only if the connection is beyond use. Cancelling tells the server."""
        try:
            result = to_result(await self._client.call_tool(name, arguments))
        except _BEYOND_USE:
            raise
        except (MCPError, ValueError) as error:
            result = ToolResult(self._launch.without_secrets(str(error)), "mcp_error")
        return replace(result, text=await self._without_tokens(result.text))

    async def get_prompt(self, name: str, arguments: dict[str, str]) -> tuple[Block, ...] | str:
        """Its blocks, or why the server refused."""
        try:
            text, *images = to_blocks(await self._client.get_prompt(name, arguments))
        except _BEYOND_USE:
            raise
        except (MCPError, ValueError) as error:
            return await self._without_tokens(self._launch.without_secrets(str(error)))
        return (Text(await self._without_tokens(as_text(text))), *images)

    async def _without_tokens(self, text: str) -> str:
        return await self._tokens.cut_from(text) if self._tokens else text


async def _pages(fetch: Callable[..., Awaitable[Page]]) -> list[Page]:
    pages = [await fetch(cursor=None)]
    while pages[-1].next_cursor and len(pages) < _MAX_PAGES:
        pages.append(await fetch(cursor=pages[-1].next_cursor))
    return pages


@contextlib.asynccontextmanager
async def connect(
    launch: ServerLaunch,
    program: ServerProcess | None,
    tokens: "Tokens | None",
    listener: ServerListener,
) -> AsyncIterator[McpConnection]:
    """`listener` gets what the server offers before this yields, and whenever that changes."""
    announce_change, changes = trio.open_memory_channel[None](1)

    async def on_message(message: object) -> None:
        if isinstance(
            message, types.ToolListChangedNotification | types.PromptListChangedNotification
        ):
            with contextlib.suppress(trio.WouldBlock):
                announce_change.send_nowait(None)

    async def list_roots(context: object) -> types.ListRootsResult:
        roots = [{"uri": Path(launch.project).as_uri()}] if launch.project else []
        return types.ListRootsResult.model_validate({"roots": roots})

    async def subscribe(tools: bool, prompts: bool) -> None:
        """Newer servers announce changes only to those who ask."""
        with contextlib.suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with client.listen(
                tools_list_changed=tools, prompts_list_changed=prompts
            ) as events:
                async for _ in events:
                    await on_message(types.ToolListChangedNotification())

    async def follow_changes() -> None:
        async for _ in changes:
            await connection.list_offers()

    client = Client(
        open_transport(launch, program, tokens.auth if tokens else None),
        client_info=types.Implementation(name="magent", version=VERSION),
        message_handler=on_message,
        list_roots_callback=list_roots,
        validate_tool_results=False,
        cache=None,
    )
    connection = McpConnection(launch, client, tokens, listener)
    with trio.move_on_after(launch.config.startup_timeout) as starting:
        async with client, trio.open_nursery() as nursery:
            offers = (client.server_capabilities.tools, client.server_capabilities.prompts)
            if any(announced := [bool(each and each.list_changed) for each in offers]):
                nursery.start_soon(subscribe, announced[0], announced[1])
            await connection.list_offers()
            starting.relative_deadline = float("inf")
            nursery.start_soon(follow_changes)
            yield connection
            nursery.cancel_scope.cancel()
    if starting.cancelled_caught:
        raise MagentError(f"it did not start in {launch.config.startup_timeout:g} s")
