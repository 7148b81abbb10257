"""Synthetic replies in every wire format, and the settings that lead to them."""

import json

import httpx
import trio

from magent.providers.sending.framing import read_stream
from magent.providers.wire import find_wire
from tests.support.model import Reply, delta, sse

APIS = ("openai-chat", "openai-responses", "anthropic", "gemini", "ollama")
HISTORY = {"openai-responses": "input", "gemini": "contents"}
THOUGHT, SIGNATURE = "A private thought.", "c2lnbmVkLWJ5LWl0cy1tYWtlcg=="
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def provider(api, url, name=None, **facts):
    """The line of config.toml for a provider, named after `api`, whose models have `facts`."""
    table = ", ".join(f"{key} = {json.dumps(value)}" for key, value in facts.items())
    return (
        f'providers.{name or f"my-{api}"} = {{ api = "{api}", base_url = "{url}", '
        f'api_key_env = "TEST_KEY", models."*" = {{ {table} }} }}'
    )


def refused(message, status=400, **headers):
    body = json.dumps({"error": {"message": message}}).encode()
    return Reply(
        status=status, raw=body, headers={k.replace("_", "-"): v for k, v in headers.items()}
    )


def reply(api, text="", calls=(), thinks=False):
    """Each call is (id, name, arguments). A reply that `thinks` signs its thought."""
    return Reply(raw=_STREAMS[api](text, calls, thinks))


def _chat(text, calls, thinks):
    signed = {"extra_content": {"google": {"thought_signature": SIGNATURE}}} if thinks else {}
    fragments = [
        {"index": n, "id": id, "function": {"name": name, "arguments": json.dumps(args)}, **signed}
        for n, (id, name, args) in enumerate(calls)
    ]
    thought = delta(reasoning_content=THOUGHT if thinks else None)
    end = delta("stop") | {"usage": {"prompt_tokens": 100, "completion_tokens": 10}}
    return sse(thought, delta(content=text), delta(tool_calls=fragments), end, "[DONE]")


def _responses(text, calls, thinks):
    events, items = [], []
    if thinks:
        events.append({"type": "response.reasoning_summary_text.delta", "delta": THOUGHT})
        summary = [{"type": "summary_text", "text": THOUGHT}]
        items.append(
            {"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": SIGNATURE}
        )
    if text:
        events.append({"type": "response.output_text.delta", "delta": text})
        said = {"content": [{"type": "output_text", "text": text, "annotations": []}]}
        items.append(
            {"type": "message", "id": "msg", "role": "assistant", "status": "completed", **said}
        )
    for id, name, arguments in calls:
        items.append(
            {
                "type": "function_call",
                "call_id": id,
                "name": name,
                "arguments": json.dumps(arguments),
            }
        )
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    usage = {"input_tokens": 100, "output_tokens": 10}
    return sse(*events, {"type": "response.completed", "response": {"usage": usage}})


def anthropic_events(blocks, stop_reason="end_turn"):
    """Each block is what starts it, then its deltas."""
    yield {"type": "message_start", "message": {"usage": {"input_tokens": 100}}}
    for index, (start, *deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    usage = {"output_tokens": 10}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def _anthropic(text, calls, thinks):
    thinking = {"type": "thinking", "thinking": ""}, {"thinking": THOUGHT}, {"signature": SIGNATURE}
    blocks = [thinking] if thinks else []
    blocks.append(({"type": "text", "text": ""}, {"text": text}))
    for id, name, arguments in calls:
        start = {"type": "tool_use", "id": id, "name": name, "input": {}}
        blocks.append((start, {"partial_json": json.dumps(arguments)}))
    return sse(*anthropic_events(blocks))


def _gemini(text, calls, thinks):
    parts = [{"text": text}] if text else []
    parts += [{"functionCall": {"id": id, "name": name, "args": args}} for id, name, args in calls]
    if thinks:
        parts[1 if text and calls else 0]["thoughtSignature"] = SIGNATURE
        parts.insert(0, {"text": THOUGHT, "thought": True})
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10}
    return sse(
        *({"candidates": [{"content": {"parts": [part]}}]} for part in parts),
        {"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage},
    )


def _ollama(text, calls, thinks):
    functions = [{"id": id, "function": {"name": n, "arguments": args}} for id, n, args in calls]
    events = [
        {"message": {"content": "", "thinking": THOUGHT if thinks else ""}, "done": False},
        {"message": {"content": text, "tool_calls": functions}, "done": False},
        {"done": True, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 10},
    ]
    return "".join(f"{json.dumps(event, ensure_ascii=False)}\n" for event in events).encode()


_STREAMS = dict(zip(APIS, (_chat, _responses, _anthropic, _gemini, _ollama), strict=True))


class Heard:
    def __init__(self):
        self.said = self.thought = ""
        self.calls = {}

    def text(self, delta):
        self.said += delta

    def reasoning(self, delta):
        self.thought += delta

    def arguments(self, key, name, delta):
        self.calls[key] = name, self.calls.get(key, ("", ""))[1] + delta


async def decode(api, chunks, heard=None):
    """The reply in a body that arrives as `chunks`."""

    async def body():
        for chunk in chunks:
            yield chunk

    response = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=body())
    decoder = find_wire(api).Decoder(heard or Heard())
    await read_stream(response, decoder, trio.CancelScope(), 1)
    return decoder.reply()
