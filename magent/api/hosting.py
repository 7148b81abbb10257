"""The runtime, served to ACP clients over the daemon's WebSocket."""

import contextlib
import os
import socket
from collections.abc import Callable

import trio

from actors.tree import Name
from magent.acp.serving import routes, serve_connection
from magent.acp.transport.peer import Transport
from magent.acp.transport.websocket import PATH, serve_websocket
from magent.api.lifetime import cancel_on_signal, outlived, tidy_up
from magent.config.paths import Paths
from magent.definitions.skills.library import bundled_skills
from magent.runtime.runtime import open_runtime
from magent.tools.catalog import catalog

Announce = Callable[[str, str], contextlib.AbstractContextManager[None]]


def load_bundled() -> None:
    """What every session needs. Emacs is busy loading agent-shell while the daemon starts."""
    routes()
    catalog()
    bundled_skills()


def serve_daemon(paths: Paths, announce: Announce, detached: bool) -> None:
    """Serve until a signal comes. `announce` publishes the URL and the token meanwhile."""
    trio.run(_serve_websocket, paths, announce, detached)


async def _serve_websocket(paths: Paths, announce: Announce, detached: bool) -> None:
    async with open_runtime(paths) as runtime, trio.open_nursery() as nursery:
        clients: set[Transport] = set()

        async def serve(transport: Transport) -> None:
            trio.lowlevel.current_task().name = Name("connection")
            clients.add(transport)
            try:
                await serve_connection(runtime, transport)
            finally:
                clients.remove(transport)

        listener, token = socket.create_server(("127.0.0.1", 0)), os.urandom(32).hex()
        nursery.start_soon(serve_websocket, listener, token, serve)
        with announce(f"ws://127.0.0.1:{listener.getsockname()[1]}{PATH}", token):
            nursery.start_soon(cancel_on_signal, nursery.cancel_scope)
            nursery.start_soon(tidy_up, runtime)
            await (outlived(runtime, lambda: bool(clients)) if detached else trio.sleep_forever())
            nursery.cancel_scope.cancel()
