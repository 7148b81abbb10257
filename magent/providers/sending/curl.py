"""Sends a request with curl, for gptel backends that sign or route theirs with its options."""

import contextlib
import os
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence

import httpx
import trio

from magent.providers.failures import ProviderError
from magent.providers.sending.http import HEADERS

_OPTIONS = ("--silent", "--show-error", "--include", "--no-buffer", "--suppress-connect-headers")
_UNREACHABLE = (5, 6, 7, 28)  # curl's statuses for a host or proxy that cannot be found or reached
_BROKEN_OFF = (16, 18, 52, 55, 56, 92)
_MAX_HEAD = 2**18


@contextlib.asynccontextmanager
async def post(
    command: Sequence[str], url: str, headers: Mapping[str, str], body: list[bytes]
) -> AsyncIterator[httpx.Response]:
    """`command` is the program and the user's options. Failures are raised as httpx would."""
    process = await _start(command, url, HEADERS | dict(headers))
    assert process.stdin and process.stdout and process.stderr
    try:
        with contextlib.suppress(trio.BrokenResourceError):  # its status will say why
            for piece in body:  # curl reads all of it before it connects
                await process.stdin.send_all(piece)
        await process.stdin.aclose()
        yield await _response(_Output(process))
    finally:
        process.kill()
        with trio.move_on_after(1, shield=True):
            await process.wait()
            for pipe in (process.stdin, process.stdout, process.stderr):
                await pipe.aclose()


async def _start(command: Sequence[str], url: str, headers: Mapping[str, str]) -> trio.Process:
    """The address and the headers go through a pipe, since anyone can read a command line."""
    options = [("url", url), ("header", "Expect:")]
    options += [("header", f"{name}: {value}") for name, value in headers.items()]
    config = "".join(f"{option} = {_quoted(value)}\n" for option, value in options)
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "w", encoding="utf-8") as pipe:
            pipe.write(config)
        own = ("--globoff", "--config", f"/dev/fd/{reading}", "--data-binary", "@-")
        try:
            return await trio.lowlevel.open_process(
                [command[0], "--disable", *_OPTIONS, *command[1:], *own],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[reading],
            )
        except OSError as error:
            raise ProviderError(f"cannot run {command[0]}: {error.strerror}") from None


def _quoted(value: str) -> str:
    return '"' + value.translate({34: r"\"", 92: r"\\", 10: r"\n", 13: r"\r"}) + '"'


class _Output(httpx.AsyncByteStream):
    """What curl prints, which ends in an error if curl fails."""

    def __init__(self, process: trio.Process) -> None:
        self._process = process
        self.unread = b""

    async def read_more(self) -> bool:
        assert self._process.stdout and self._process.stderr
        if chunk := await self._process.stdout.receive_some():
            self.unread += chunk
            return True
        if not (status := await self._process.wait()):
            return False
        words = (await self._process.stderr.receive_some()).decode(errors="replace").strip()
        if status in _UNREACHABLE:
            raise httpx.ConnectError(words)
        raise (httpx.ReadError if status in _BROKEN_OFF else httpx.TransportError)(words)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while self.unread or await self.read_more():
            chunk, self.unread = self.unread, b""
            yield chunk


async def _response(output: _Output) -> httpx.Response:
    while b"\r\n\r\n" not in output.unread:
        if len(output.unread) > _MAX_HEAD or not await output.read_more():
            raise ProviderError("curl printed no HTTP response. Check the backend's :curl-args")
    head, _, output.unread = output.unread.partition(b"\r\n\r\n")
    first, *lines = head.split(b"\r\n")
    status = int(first.split()[1])
    if status != 200:  # curl may have answered a challenge, or followed a redirect
        while len(output.unread) < len(b"HTTP/") and await output.read_more():
            pass
        if output.unread.startswith(b"HTTP/"):
            return await _response(output)
    fields = (line.partition(b":") for line in lines)
    headers = httpx.Headers([(name, value.strip()) for name, _, value in fields])
    headers.pop("content-encoding", None)  # if curl asked for one, it has undone it
    return httpx.Response(status, headers=headers, stream=output)
