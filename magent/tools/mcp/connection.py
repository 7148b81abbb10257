"""One conversation with a server, through the SDK. This takes 0.4 s to import."""

import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import trio
from mcp import Client, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from magent.config.errors import MagentError
from magent.content.tools import ToolResult, ToolSpec
from magent.tools.mcp.launch import Launch
from magent.tools.mcp.program import ServerProcess
from magent.tools.mcp.translation import to_result, to_spec
from magent.tools.mcp.transports import open_transport
from magent.version import VERSION

_MAX_PAGES = 100

Listing = dict[str, ToolSpec]  # by the server's own name for each tool


class McpConnection:
    def __init__(
        self, launch: Launch, client: Client, on_listing: Callable[[Listing], None]
    ) -> None:
        self._launch, self._client, self._on_listing = launch, client, on_listing

    async def list_tools(self) -> None:
        tools: list[types.Tool] = []
        cursor = None
        for _ in range(_MAX_PAGES if self._client.server_capabilities.tools else 0):
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        self._on_listing({tool.name: to_spec(self._launch.name, tool) for tool in tools})

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Raises only if the connection is beyond use. Cancelling tells the server."""
        try:
            return to_result(await self._client.call_tool(name, arguments))
        except (ConnectionClosedError, SessionNotFoundError):
            raise
        except (MCPError, ValueError) as error:
            return ToolResult(self._launch.without_secrets(str(error)), "mcp_error")


@contextlib.asynccontextmanager
async def connect(
    launch: Launch, program: ServerProcess | None, on_listing: Callable[[Listing], None]
) -> AsyncIterator[McpConnection]:
    """`on_listing` gets the server's tools before this yields, and whenever they change."""
    announce_change, changes = trio.open_memory_channel[None](1)

    async def on_message(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            with contextlib.suppress(trio.WouldBlock):
                announce_change.send_nowait(None)

    async def list_roots(context: object) -> types.ListRootsResult:
        roots = [{"uri": Path(launch.project).as_uri()}] if launch.project else []
        return types.ListRootsResult.model_validate({"roots": roots})

    async def subscribe() -> None:  # newer servers announce changes only to those who ask
        with contextlib.suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with client.listen(tools_list_changed=True) as events:
                async for _ in events:
                    await on_message(types.ToolListChangedNotification())

    async def follow_changes() -> None:
        async for _ in changes:
            await connection.list_tools()

    client = Client(
        open_transport(launch, program),
        client_info=types.Implementation(name="magent", version=VERSION),
        message_handler=on_message,
        list_roots_callback=list_roots,
        validate_tool_results=False,
        cache=None,
    )
    connection = McpConnection(launch, client, on_listing)
    with trio.move_on_after(launch.config.startup_timeout) as starting:
        async with client, trio.open_nursery() as nursery:
            if (tools := client.server_capabilities.tools) and tools.list_changed:
                nursery.start_soon(subscribe)
            await connection.list_tools()
            starting.relative_deadline = float("inf")
            nursery.start_soon(follow_changes)
            yield connection
            nursery.cancel_scope.cancel()
    if starting.cancelled_caught:
        raise MagentError(f"it did not start in {launch.config.startup_timeout:g} s")
