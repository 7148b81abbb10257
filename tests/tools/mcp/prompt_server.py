"""The SDK's own server on stdio, with a prompt."""

import os

from mcp.server.mcpserver import MCPServer

server = MCPServer("prompts")


@server.prompt(description="Triage an issue")
def triage(number: str, note: str = "none") -> str:
    return f"Triage {number} ({note}). {os.getenv('LEAKY_TOKEN', '')}".strip()


server.run()
