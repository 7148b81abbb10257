import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.definitions import tools

SCHEMAS = {"flood": {}, "wordy": {"description": "x" * 60_000}}


class PlainJson(BaseHTTPRequestHandler):
    """A synthetic MCP server that answers in plain JSON, and does not say how long that is."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200 if "id" in request else 202)
        self.send_header("content-type", "application/json")
        self.end_headers()
        if "id" in request:
            answer = {"jsonrpc": "2.0", "id": request["id"], **self.answer(request)}
            self.wfile.write(json.dumps(answer).encode())

    def answer(self, request):
        match request["method"]:
            case "initialize":
                result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
                return {"result": result | {"serverInfo": {"name": "plain", "version": "1"}}}
            case "tools/list":
                rows = [
                    {"name": n, "inputSchema": {"type": "object"} | s} for n, s in SCHEMAS.items()
                ]
                return {"result": {"tools": rows}}
            case "tools/call":
                text = "x" * request["params"]["arguments"]["size"]
                return {"result": {"content": [{"type": "text", "text": text}]}}
        return {"error": {"code": -32601, "message": "No such method"}}

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(configure):
    with ThreadingHTTPServer(("127.0.0.1", 0), PlainJson) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}/mcp"
        configure(f'mcp_servers.web = {{ url = "{url}", startup_wait = 60 }}')
        yield
        http.shutdown()


async def test_a_huge_reply_is_refused_and_the_next_call_works(chat):
    assert "more than 32 MB" in (await chat.use("mcp__web__flood", size=33 * 2**20)).text
    assert (await chat.use("mcp__web__flood", size=3)).text == "xxx"


async def test_a_huge_schema_costs_only_its_tool(chat, model):
    await chat.ask()
    assert {name for name in tools(model) if name.startswith("mcp__")} == {"mcp__web__flood"}
    assert any("mcp__web__wordy" in notice for notice in chat.notices)
