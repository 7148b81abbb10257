"""An MCP server over stdio with as many tools as its argument says."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"text": {"type": "string", "description": "x" * 500}}}
TOOLS = [
    {"name": f"tool{n}", "description": f"Does job {n}.", "inputSchema": SCHEMA}
    for n in range(int(sys.argv[1]))
]

for request in map(json.loads, sys.stdin):
    match request["method"]:
        case "initialize":
            version, info = request["params"]["protocolVersion"], {"name": "many", "version": "1"}
            result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
            answer = {"result": result}
        case "tools/list":
            answer = {"result": {"tools": TOOLS}}
        case "tools/call":
            answer = {"result": {"content": [{"type": "text", "text": request["params"]["name"]}]}}
        case _:
            answer = {"error": {"code": -32601, "message": "No such method."}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
