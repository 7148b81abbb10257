"""A session's MCP servers. They follow its settings, and end with it."""

import trio

from magent.config.errors import MagentError
from magent.config.mcp import McpServer
from magent.content.blocks import Block, Text
from magent.content.credentials import Masker
from magent.content.events import Notice
from magent.content.text import one_line, printable
from magent.definitions.files.arguments import words_in
from magent.ledger.model import Header
from magent.runtime.link import Link
from magent.runtime.services import Services
from magent.tools.kit.tool import Tools
from magent.tools.mcp.launch import ServerLaunch
from magent.tools.mcp.project_file import project_servers
from magent.tools.mcp.sdk import load_sdk
from magent.tools.mcp.server import Server

MAX_TOOLS = 1000  # a request holds only those that the model has loaded


class McpServers:
    def __init__(
        self, services: Services, link: Link, header: Header, nursery: trio.Nursery
    ) -> None:
        self._services, self._link, self._header, self._nursery = services, link, header, nursery
        self._servers: dict[str, Server] = {}
        self._notes: tuple[str, ...] = ()  # what is amiss with the project's file
        self._told: set[str] = set()

    def current(self) -> list[Server]:
        """Start those that are wanted now, and stop the others."""
        services, origin = self._services, self._link.origin
        own = services.settings_for(origin).mcp_servers
        scope, environment = self._header.scope, services.environment_for(origin)
        project = project_servers(scope, services.paths, environment)
        configs, self._notes = project.configs | own | self._link.mcp_servers, project.notes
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
            await server.wait_for_tools()
            own = server.tools()
            if len(tools) + len(own) <= MAX_TOOLS:
                tools |= own
            else:
                server.report(
                    f"{server.title} is left out: its {len(own)} tools pass the limit of "
                    f"{MAX_TOOLS} for all servers. Choose some with `tools` in its table."
                )
        for note in self._notes:
            if note not in self._told:
                self._told.add(note)
                self._link.show(Notice(note))
        return tools

    def prompt_commands(self) -> dict[str, str]:
        """A description of each prompt of the servers that are ready, by its command."""
        return {
            command: printable(one_line(f"{prompt.description} {prompt.usage}", 160))
            for server in self._servers.values()
            for command, prompt in server.prompts.items()
        }

    async def prompt(self, command: str, argument: str) -> tuple[Block, ...]:
        masker = Masker(self._services.environment_for(self._link.origin))
        for server in self.current():
            await server.wait_for_start()
            if prompt := server.prompts.get(command):
                blocks = await server.get_prompt(prompt.name, prompt.bind(words_in(argument)))
                return tuple(Text(masker.text(b.text)) if type(b) is Text else b for b in blocks)
        raise MagentError(f"No server has the prompt /{command}. /mcp lists them.", "not_found")

    async def switch_sign_in(self, name: str, signed_in: bool) -> None:
        """Sign in or out, and connect again."""
        self._check_names([name])
        server = self._servers[name]
        await load_sdk(with_oauth=True)
        from magent.tools.mcp import oauth  # noqa: PLC0415

        if signed_in:
            await server.wait_for_start()  # its refusal says how to sign in
            await oauth.sign_in(server.launch, server.refusal, self._say)
        else:
            await oauth.sign_out(server.launch)
        self.restart([name])

    def restart(self, chosen: list[str]) -> None:
        """With none chosen, all."""
        names = self._check_names(chosen)
        for name in set(chosen or names):
            self._servers.pop(name).stop()

    def _check_names(self, chosen: list[str]) -> list[str]:
        names = [server.launch.name for server in self.current()]
        if not set(chosen) <= set(names):
            raise MagentError(
                f"There is no such server. Servers: {', '.join(names) or 'none'}.", "invalid"
            )
        return names

    async def describe(self) -> list[str]:
        lines = []
        for server in self.current():
            await server.wait_for_start()
            tools = ", ".join(f"`{name}`" for name in server.tools()) or "no tools"
            prompts = "".join(f", `/{command}`" for command in server.prompts)
            lines.append(server.problem or f"{server.title}: {tools}{prompts}")
        return [*lines, *self._notes]

    def _say(self, text: str) -> None:
        self._link.show(Notice(text))

    def _start(self, name: str, config: McpServer) -> Server:
        services, origin, scope = self._services, self._link.origin, self._header.scope
        launch = ServerLaunch(
            name,
            config,
            project=None if scope.remote else scope.directory,
            scratch=services.paths.session_folder(self._header.id) / "mcp",
            kept=services.paths.state / "mcp",
            environment=services.command_environment(origin, services.settings_for(origin)),
            key=services.environment_for(origin).get(config.api_key_env or "", "").strip(),
        )
        return Server(launch, self._nursery, self._link.show)
