"""A session's MCP servers. They follow its settings, and end with it."""

import trio

from magent.config.errors import MagentError
from magent.config.mcp import McpServer
from magent.content.events import Notice
from magent.ledger.model import Header
from magent.runtime.link import Link
from magent.runtime.services import Services
from magent.tools.kit.tool import Tools
from magent.tools.mcp.launch import Launch
from magent.tools.mcp.server import Server

MAX_TOOLS = 1000  # a request holds only those that the model has loaded


class McpServers:
    def __init__(
        self, services: Services, link: Link, header: Header, nursery: trio.Nursery
    ) -> None:
        self._services, self._link, self._header, self._nursery = services, link, header, nursery
        self._servers: dict[str, Server] = {}

    def current(self) -> list[Server]:
        """Start those that are wanted now, and stop the others."""
        configs = (
            self._services.settings_for(self._link.origin).mcp_servers | self._link.mcp_servers
        )
        for name, server in list(self._servers.items()):
            if server.launch.config == configs.get(name):
                server.wake()
            else:
                self._servers.pop(name).stop()
        for name, config in configs.items():
            if config.enabled and name not in self._servers:
                self._servers[name] = self._start(name, config)
        return [self._servers[name] for name in sorted(self._servers)]

    async def tools(self) -> Tools:
        """Those of the servers that are ready."""
        tools: Tools = {}
        for server in self.current():
            await server.wait_for_start()
            own = server.tools()
            if len(tools) + len(own) <= MAX_TOOLS:
                tools |= own
            else:
                server.report(
                    f"{server.title} is left out: its {len(own)} tools pass the limit of "
                    f"{MAX_TOOLS} for all servers. Choose some with `tools` in its table."
                )
        return tools

    def restart(self, chosen: list[str]) -> None:
        """With none chosen, all."""
        names = [server.launch.name for server in self.current()]
        if not set(chosen) <= set(names):
            raise MagentError(
                f"There is no such server. Servers: {', '.join(names) or 'none'}.", "invalid"
            )
        for name in chosen or names:
            self._servers.pop(name).stop()

    async def describe(self) -> list[str]:
        lines = []
        for server in self.current():
            await server.wait_for_start()
            tools = ", ".join(f"`{name}`" for name in server.tools()) or "no tools"
            lines.append(server.problem or f"{server.title}: {tools}")
        return lines

    def _start(self, name: str, config: McpServer) -> Server:
        services, origin, scope = self._services, self._link.origin, self._header.scope
        launch = Launch(
            name,
            config,
            project=None if scope.remote else scope.directory,
            scratch=services.paths.session_folder(self._header.id) / "mcp",
            environment=services.command_environment(origin, services.settings_for(origin)),
            key=services.environment_for(origin).get(config.api_key_env or "", "").strip(),
        )
        return Server(launch, self._nursery, lambda text: self._link.show(Notice(text)))
