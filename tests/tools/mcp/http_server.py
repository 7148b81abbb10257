"""The SDK's own server, on the listening socket that it inherits: http_server.py TRANSPORT FD."""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("synthetic")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers[name]


app = server.sse_app(sse_path="/mcp") if sys.argv[1] == "sse" else server.streamable_http_app()
listener = socket.socket(fileno=int(sys.argv[2]))
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
