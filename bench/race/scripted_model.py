"""A loopback model server that answers at once, so what is timed is the agent alone.

It speaks OpenAI Chat Completions and Responses. A script maps each request to a Reply.
"""

from __future__ import annotations

import asyncio
import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
_ids = itertools.count(1)


@dataclass
class Request:
    """One sampling request, seen the same way for both wire formats."""

    body: Json
    size: int

    @property
    def items(self) -> list[Json]:
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def tools(self) -> dict[str, Json]:
        specs = (tool.get("function", tool) for tool in self.body.get("tools") or [])
        return {s["name"]: s.get("parameters") or {} for s in specs if "name" in s}

    def since(self, marker: str) -> tuple[str, list[str]]:
        """The last user line holding `marker`, and the tool results that came after it."""
        results: list[str] = []
        for item in reversed(self.items):
            if item.get("role") == "tool":
                results.append(text_of(item.get("content")))
            elif item.get("type") == "function_call_output":
                results.append(text_of(item.get("output")))
            elif item.get("role") == "user" and marker in (text := text_of(item.get("content"))):
                return text[text.rindex(marker) :].splitlines()[0], results[::-1]
        return "", results[::-1]


@dataclass
class Reply:
    """Text chunks, then tool calls. `hang` stalls after the text."""

    chunks: list[str] = field(default_factory=list)
    calls: list[tuple[str, Json]] = field(default_factory=list)
    hang: bool = False
    input_tokens: int = 10


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


def chat_events(reply: Reply) -> Iterator[str]:
    head = {"id": f"c{next(_ids)}", "object": "chat.completion.chunk", "created": 1, "model": "m"}

    def event(delta: Json, finish: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps({**head, 'choices': [choice], **more})}\n\n"

    yield event({"role": "assistant", "content": ""})
    yield from (event({"content": chunk}) for chunk in reply.chunks)
    if reply.hang:
        return
    for index, (name, arguments) in enumerate(reply.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": index, "id": f"call_{next(_ids)}", "type": "function"}
        yield event({"tool_calls": [{**call, "function": function}]})
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": 5,
        "total_tokens": reply.input_tokens + 5,
    }
    yield event({}, "tool_calls" if reply.calls else "stop", usage=usage)
    yield "data: [DONE]\n\n"


def responses_events(reply: Reply) -> Iterator[str]:
    def event(kind: str, **fields: Any) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    response = {"id": f"resp_{next(_ids)}", "object": "response", "model": "m", "created_at": 1}
    output: list[Json] = []
    yield event("response.created", response=response)
    if reply.chunks:
        item = {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": []}
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        yield event("response.output_item.added", output_index=0, item=item)
        yield from (event("response.output_text.delta", delta=c, **place) for c in reply.chunks)
        if reply.hang:
            return
        output.append({**item, "content": [{"type": "output_text", "text": "".join(reply.chunks)}]})
        yield event("response.output_item.done", output_index=0, item=output[-1])
    for name, arguments in reply.calls:
        n, index = next(_ids), len(output)
        call = {"type": "function_call", "id": f"fc_{n}", "call_id": f"call_{n}", "name": name}
        output.append({**call, "arguments": json.dumps(arguments)})
        yield event(
            "response.output_item.added", output_index=index, item={**call, "arguments": ""}
        )
        yield event("response.output_item.done", output_index=index, item=output[-1])
    usage = {
        "input_tokens": reply.input_tokens,
        "output_tokens": 5,
        "total_tokens": reply.input_tokens + 5,
    }
    done = {**response, "status": "completed", "output": output, "usage": usage}
    yield event("response.completed", response=done)


class ScriptedModel:
    """Serves `script` on 127.0.0.1; use as an async context manager."""

    def __init__(self, script: Callable[[Request], Reply]) -> None:
        self.script = script
        self.url = ""

    async def __aenter__(self) -> ScriptedModel:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while await self._exchange(reader, writer):
                pass
        except (asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            pass
        finally:
            writer.close()

    async def _exchange(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
        method, path, _ = start.split()
        data = await reader.readexactly(int(headers.get("content-length", 0)))
        if method != "POST":
            writer.write(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")
            return True
        reply = self.script(Request(json.loads(data), len(data)))
        events = responses_events if path.endswith("/responses") else chat_events
        body = "".join(events(reply)).encode()
        head = b"content-type: text/event-stream\r\ntransfer-encoding: chunked\r\n"
        chunk = b"%x\r\n%s\r\n" % (len(body), body)
        end = b"" if reply.hang else b"0\r\n\r\n"
        writer.write(b"HTTP/1.1 200 X\r\n" + head + b"\r\n" + chunk + end)
        await writer.drain()
        if reply.hang:
            await reader.read()
        return not reply.hang
