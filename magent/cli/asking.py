"""One request to the running daemon."""

import json
from typing import Any

import trio
from trio_websocket import ConnectionClosed, HandshakeError, open_websocket_url

from magent.config.errors import MagentError

_PATIENCE = 10
_CURE = "If Magent was upgraded, run `magent stop` and try again."


def ask_daemon(server: dict[str, Any], method: str) -> Any:
    """`server` is what server.json holds."""
    try:
        answer = trio.run(_exchange, server, method)
    except* (ConnectionClosed, HandshakeError, OSError):
        raise MagentError(f"The daemon dropped the connection. {_CURE}") from None
    if "error" in answer:
        raise MagentError(f"{answer['error']['message']} {_CURE}")
    return answer["result"]


async def _exchange(server: dict[str, Any], method: str) -> Any:
    headers = [(b"authorization", f"Bearer {server['token']}".encode())]
    with trio.move_on_after(_PATIENCE):
        async with open_websocket_url(
            server["url"], extra_headers=headers, max_message_size=2**26
        ) as socket:
            await socket.send_message(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method}))
            while "id" not in (message := json.loads(await socket.get_message())):
                pass
            return message
    raise MagentError(f"The daemon does not answer. `kill -9 {server['pid']}` is safe.")
