"""/mcp."""

from magent.actions.invocation import Invocation
from magent.actions.registry import Action
from magent.config.errors import MagentError


async def show_servers(invocation: Invocation) -> str:
    state = invocation.state
    names = [server.launch.name for server in state.mcp.current(state)]
    match invocation.argument.split(maxsplit=1):
        case []:
            pass
        case ["restart", *chosen] if set(chosen) <= set(names):
            for name in chosen or names:
                state.mcp.stop(name)
        case _:
            known = ", ".join(names) or "none"
            raise MagentError(f"Write /mcp or /mcp restart [NAME]. Servers: {known}.", "invalid")
    rows = []
    for server in state.mcp.current(state):
        await server.wait_for_start()
        tools = ", ".join(f"`{name}`" for name in server.tools()) or "no tools"
        rows.append(f"- {server.problem or f'{server.title}: {tools}'}")
    return "\n".join(rows) or "No MCP server is set up. Add `[mcp_servers.NAME]` to config.toml."


ACTIONS = (Action("mcp", "Show the MCP servers, or `restart` them", show_servers, "core"),)
