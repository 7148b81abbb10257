"""The runtime, served to one ACP client on standard input and output."""

import contextlib

import trio

from magent.acp.serving import serve_connection
from magent.acp.transport.stdio import StdioTransport
from magent.api.lifetime import cancel_on_signal
from magent.config.paths import Paths
from magent.runtime.runtime import open_runtime


async def serve_stdio(paths: Paths) -> None:
    async with (
        open_runtime(paths) as runtime,
        contextlib.aclosing(StdioTransport()) as transport,
        trio.open_nursery() as nursery,
    ):
        nursery.start_soon(cancel_on_signal, nursery.cancel_scope)
        await serve_connection(runtime, transport)
        nursery.cancel_scope.cancel()
