"""ACP on standard input and output, one message a line."""

import os
import stat
from collections.abc import AsyncIterator

import trio

from magent.acp.transport.jsonrpc import MAX_MESSAGE
from magent.config.errors import MagentError, SettingsError
from magent.editor.protocol import ClientGone


class StdioTransport:
    def __init__(self) -> None:
        if any(stat.S_ISREG(os.fstat(stream).st_mode) for stream in (0, 1)):
            raise SettingsError("`magent acp` talks to a client through pipes, not to files.")
        self._input = trio.lowlevel.FdStream(os.dup(0))
        self._output = trio.lowlevel.FdStream(os.dup(1))
        os.dup2(2, 1)  # a stray print must not reach the client

    async def aclose(self) -> None:
        self._input.close()
        self._output.close()

    async def messages(self) -> AsyncIterator[bytes | MagentError]:
        line = bytearray()
        async for piece in self._input:
            *endings, rest = piece.split(b"\n")
            for ending in endings:
                line += ending
                if len(line) > MAX_MESSAGE:
                    yield MagentError(f"A message is over {MAX_MESSAGE >> 20} MB.", "invalid")
                elif line.strip():
                    yield bytes(line)
                line.clear()
            if len(line) <= MAX_MESSAGE:
                line += rest

    async def send(self, messages: list[bytes]) -> None:
        try:
            await self._output.send_all(b"\n".join(messages) + b"\n")
        except trio.BrokenResourceError:
            raise ClientGone from None
