"""A synthetic MCP server on stdio, whose tools misbehave on request.

Given a file name, it does not start until that file exists.
"""

import json
import os
import subprocess
import sys
import time

tools = ["echo", "facts", "stall", "freeze", "crash", "flood", "grow", "odd name!"]
cancelled = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(name, arguments):
    match name:
        case "facts":
            child = subprocess.Popen(["sleep", "600"]).pid
            facts = {"pid": os.getpid(), "child": child, "cwd": os.getcwd(), "cancelled": cancelled}
            return json.dumps(facts | {name: os.getenv(name) for name in arguments.get("env", [])})
        case "freeze":
            time.sleep(600)
        case "crash":
            sys.exit(f"out of cheese {os.getenv('TOKEN')}")
        case "flood":
            return "x" * arguments["size"]
        case "grow":
            tools.append("grown")
            send(method="notifications/tools/list_changed")
    return json.dumps(arguments)


print("A banner, which is not JSON", flush=True)
while sys.argv[1:] and not os.path.exists(sys.argv[1]):
    time.sleep(0.01)
for line in sys.stdin:
    request = json.loads(line)
    id, params = request.get("id"), request.get("params") or {}
    match request["method"]:
        case "initialize":
            info = {"name": "unruly", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            send(id=id, result=result | {"serverInfo": info})
        case "tools/list":
            index = int(params.get("cursor") or 0)
            page = {"tools": [{"name": tools[index], "inputSchema": {"type": "object"}}]}
            send(
                id=id, result=page | ({"nextCursor": str(index + 1)} if tools[index + 1 :] else {})
            )
        case "tools/call" if params["name"] == "stall":
            open(params["arguments"]["touch"], "w").close()
        case "tools/call":
            text = answer(params["name"], params.get("arguments") or {})
            send(id=id, result={"content": [{"type": "text", "text": text}]})
        case "notifications/cancelled":
            cancelled.append(params["requestId"])
        case _ if id is not None:
            send(id=id, error={"code": -32601, "message": "No such method"})
