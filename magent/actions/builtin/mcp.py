"""/mcp."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.runtime.mail.questions import ReportMcpServers, SwitchMcpSignIn


async def show_servers(invocation: Invocation) -> str:
    match invocation.argument.split(maxsplit=1):
        case []:
            question = ReportMcpServers()
        case ["restart", *chosen]:
            question = ReportMcpServers(restart=chosen)
        case ["login" | "logout" as verb, name]:
            await invocation.session.ask(SwitchMcpSignIn(name, signed_in=verb == "login"))
            question = ReportMcpServers()
        case _:
            usage = "Write /mcp, /mcp restart [NAME], /mcp login NAME or /mcp logout NAME."
            raise MagentError(usage, "invalid")
    listed = "\n".join(f"- {line}" for line in await invocation.session.ask(question))
    return listed or "No MCP server is set up. Add `[mcp_servers.NAME]` to config.toml."


ACTIONS = (
    Action("mcp", "Show the MCP servers, or `restart`, `login` or `logout`", show_servers, "core"),
)
