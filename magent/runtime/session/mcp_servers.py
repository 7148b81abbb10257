"""A session's MCP servers. They follow its settings, and end with it."""

from typing import TYPE_CHECKING

import trio

from magent.config.mcp import McpServer
from magent.content.events import Notice
from magent.tools.catalog import Tools

if TYPE_CHECKING:
    from magent.runtime.session.state import SessionState
    from magent.tools.mcp.server import Server

MAX_TOOLS = 100  # some providers refuse a request with more than 128


class McpServers:
    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._servers: dict[str, Server] = {}

    def current(self, state: "SessionState") -> "list[Server]":
        """Start those that are wanted now, and stop the others."""
        configs = state.settings.mcp_servers | state.link.mcp_servers
        for name, server in list(self._servers.items()):
            if server.launch.config == configs.get(name):
                server.wake()
            else:
                self.stop(name)
        for name, config in configs.items():
            if config.enabled and name not in self._servers:
                self._servers[name] = self._start(name, config, state)
        return [self._servers[name] for name in sorted(self._servers)]

    def stop(self, name: str) -> None:
        self._servers.pop(name).stop()

    def _start(self, name: str, config: McpServer, state: "SessionState") -> "Server":
        from magent.tools.mcp.launch import Launch
        from magent.tools.mcp.server import Server

        launch = Launch(
            name,
            config,
            project=None if state.scope.remote else state.scope.directory,
            scratch=state.runtime.paths.session_folder(state.handle.id) / "mcp",
            environment=state.command_environment(state.settings),
            key=state.environment.get(config.api_key_env or "", "").strip(),
        )
        return Server(launch, self._nursery, lambda text: state.link.show(Notice(text)))


async def mcp_tools(state: "SessionState") -> Tools:
    """The tools of the servers that are ready."""
    tools: Tools = {}
    for server in await _servers_of(state):
        await server.wait_for_start()
        own = server.tools()
        if len(tools) + len(own) <= MAX_TOOLS:
            tools |= own
        else:
            server.report(
                f"{server.title} is left out: its {len(own)} tools pass the limit of {MAX_TOOLS} "
                "for all servers. Choose some with `tools` in its table."
            )
    return tools


async def _servers_of(state: "SessionState") -> "list[Server]":
    """A child agent or an Action starts none: it uses those of the session that it works for."""
    header, sessions = state.thread.header, state.runtime.sessions
    if header.kind != "chat" and (parent := sessions.get(header.parent_id or "")):
        return await _servers_of(await parent.consult(lambda state: state))
    return state.mcp.current(state)
