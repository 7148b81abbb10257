"""One request from a command to the running daemon."""

import json
from typing import Any

import trio
from trio_websocket import open_websocket_url

from magent.config.errors import MagentError


async def call_daemon(server: dict[str, Any], method: str) -> Any:
    """`server` is what `daemon.running` gave."""
    headers = [(b"authorization", f"Bearer {server['token']}".encode())]
    with trio.move_on_after(10):
        async with open_websocket_url(server["url"], extra_headers=headers) as socket:
            await socket.send_message(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method}))
            return json.loads(await socket.get_message()).get("result")
    raise MagentError(f"The daemon does not answer. `kill -9 {server['pid']}` is safe.")
