"""Show the daemon's live tree of sessions, turns, tool calls and jobs."""

import argparse
import json
from typing import Any

from magent.cli import daemon
from magent.config.paths import find_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the tree as JSON")


def main(arguments: argparse.Namespace) -> int:
    import trio

    from magent.content.text import printable

    paths = find_paths()
    paths.prepare()
    if not (server := daemon.running(paths)):
        print("null" if arguments.json else "No daemon is running.")
        return 1
    root = {"name": f"daemon {server['pid']}", "children": trio.run(_ask_for_tree, server)}
    print(json.dumps(root) if arguments.json else printable("\n".join(_lines(root))))
    return 0


async def _ask_for_tree(server: dict[str, Any]) -> Any:
    import trio
    from trio_websocket import open_websocket_url

    from magent.config.errors import MagentError

    headers = [(b"authorization", f"Bearer {server['token']}".encode())]
    with trio.move_on_after(10):
        async with open_websocket_url(server["url"], extra_headers=headers) as socket:
            await socket.send_message('{"jsonrpc": "2.0", "id": 1, "method": "_magent/status"}')
            return json.loads(await socket.get_message())["result"]["tree"]
    raise MagentError(f"The daemon does not answer. `kill -9 {server['pid']}` is safe.")


def _lines(node: dict[str, Any]) -> list[str]:
    lines = [node["name"]]
    for number, child in enumerate(node["children"], 1):
        branch, stem = ("└─ ", "   ") if number == len(node["children"]) else ("├─ ", "│  ")
        first, *rest = _lines(child)
        lines += [branch + first, *(stem + line for line in rest)]
    return lines
