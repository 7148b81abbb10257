"""Streams recorded from real providers, and those same streams damaged."""

import itertools
import json
import random
import re

import msgspec
import pytest

from magent.content.blocks import Text
from magent.content.messages import UserMessage
from magent.content.usage import Usage
from magent.providers.failures import ProviderError
from magent.providers.request import Model, Request
from magent.providers.wire import find_wire
from tests.support import wires
from tests.support.data import data_path
from tests.support.wires import Heard, decode

WEATHER = ("weather", {"location": "San Francisco"})

# Usage, then the calls. Text and reasoning are checked against `shown_in`.
REPLIES = {
    "anthropic/adaptive-thinking": [Usage(34, 44)],
    "anthropic/redacted-thinking": [Usage(92, 189)],
    "anthropic/server-tool-then-tool-call": [
        Usage(1591, 175),
        ("get_exchange_rate", {"from_currency": "USD", "to_currency": "EUR"}),
    ],
    "anthropic/text-tool-call-no-args": [Usage(565, 48), ("updateIssueList", {})],
    "anthropic/text": [Usage(17, 12)],
    "anthropic/thinking-tool-call": [Usage(598, 92), ("fixed_version", {})],
    "anthropic/thinking": [Usage(46, 133)],
    "anthropic/two-tool-calls": [Usage(542, 62), *[("pelican_name_generator", {})] * 2],
    "gemini/text": [Usage(13, 8)],
    "gemini/thoughts": [Usage(34, 469 + 787)],
    "gemini/tool-call-no-id": [Usage(52, 5), ("get_capital", {"country": "France"})],
    "gemini/tool-call-signature": [Usage(29, 10 + 202), ("get_country", {})],
    "gemini/tool-call-with-id": [Usage(29, 12 + 69), ("get_user_country", {})],
    "openai-chat/deepseek-reasoning-tool-call": [Usage(339, 83, 320), WEATHER],
    "openai-chat/deepseek-reasoning": [Usage(6, 212)],
    "openai-chat/groq-reasoning-tool-call": [
        Usage(304, 49),
        ("get_something_by_name", {"name": "example"}),
    ],
    "openai-chat/mistral-thinking": [Usage(10, 232)],
    "openai-chat/mistral-tool-call": [Usage(124, 22), WEATHER],
    "openai-chat/openai-length": [Usage(79, 1)],
    "openai-chat/openai-refusal": [Usage(79, 11)],
    "openai-chat/openai-text": [Usage(78, 9)],
    "openai-chat/openai-tool-call": [Usage(53, 15), ("get_capital", {"country": "UK"})],
    "openai-chat/openai-two-tool-calls": [
        Usage(364, 40),
        ("get_country", {}),
        ("get_product_name", {}),
    ],
    "openai-chat/openrouter-reasoning-details": [Usage(43, 36, cost=0.000669)],
    "openai-chat/openrouter-repeated-name": [Usage(57, 17, cost=0.00007159), ("llm_version", {})],
    "openai-chat/qwen-tool-call": [Usage(295, 22), WEATHER],
    "openai-chat/vllm-text": [Usage(46, 14)],
    "openai-responses/deepseek-reasoning-tool-call": [
        Usage(366, 59, 256),
        ("get_temperature", {"city": "Tokyo"}),
    ],
    "openai-responses/openai-commentary-tool-call": [
        Usage(63, 69),
        ("get_capital", {"country": "PotatoLand"}),
    ],
    "openai-responses/openai-reasoning-summary-tool-call": [
        Usage(134, 28),
        ("calculator", {"a": 12, "b": 7, "op": "add"}),
    ],
    "openai-responses/openai-text": [Usage(11, 5)],
    "openai-responses/openrouter-reasoning-text": [Usage(78, 37, cost=0.0000113)],
}
ENDINGS = {"openai-chat/openai-length": "length", "openai-chat/openai-refusal": "refusal"}
FAILURES = {
    "openai-chat/groq-error-tool-use-failed": ("Tool call validation failed", "passing"),
    "openai-chat/openrouter-error": ("Token limit reached", None),
    "openai-responses/openai-error-quota": ("exceeded your current quota", None),
}


def recording(name):
    return name.partition("/")[0], data_path(f"streams/{name}.sse").read_bytes()


def events_in(body):
    return [json.loads(line[5:]) for line in body.split(b"\n") if line.startswith(b"data: {")]


def shown_in(body):
    """The text and the reasoning, read from the whole body in the plainest way."""
    text, thoughts = [], []

    def visit(value, into):
        match value:
            case {"type": "response.output_text.delta", "delta": piece}:
                text.append(piece)
            case {"type": str(kind), "delta": str(piece)} if "reasoning" in kind:
                thoughts.append(piece)
            case {"choices": [{"delta": delta}]}:
                thoughts.append(delta.get("reasoning_content") or delta.get("reasoning") or "")
                visit(delta.get("content") or delta.get("refusal"), text)
            case {"delta": inner} if value["type"] == "content_block_delta":
                visit(inner, text)
            case {"candidates": [{"content": {"parts": inner}}]}:
                visit(inner, text)
            case {"thinking": inner} | {"thought": True, "text": inner}:
                visit(inner, thoughts)
            case {"text": inner} if not value.get("type", "").startswith("response."):
                visit(inner, into)
            case list():
                for each in value:
                    visit(each, into)
            case str():
                into.append(value)

    visit(events_in(body), text)
    return "".join(text), "".join(thoughts)


def cuttings(body):
    yield [body]
    yield [body[at : at + 1] for at in range(len(body))]
    chance = random.Random(len(body))
    for _ in range(5):
        cuts = [0, *sorted(chance.sample(range(len(body)), 40)), len(body)]
        yield [body[start:end] for start, end in itertools.pairwise(cuts)]


@pytest.fixture(autouse=True)
def recordings():
    data_path("streams")  # pytest-trio drops the reason of a skip inside an async test


def test_every_recording_is_covered():
    found = {f"{path.parent.name}/{path.stem}" for path in data_path("streams").glob("*/*.sse")}
    assert found == {*REPLIES, *FAILURES}


@pytest.mark.parametrize("name", REPLIES)
async def test_a_recording_decodes_however_its_bytes_are_cut(name):
    api, body = recording(name)
    (usage, *calls), (text, reasoning) = REPLIES[name], shown_in(body)
    assert text or calls
    for chunks in cuttings(body):
        reply = await decode(api, chunks, heard := Heard())
        assert (reply.commentary, reply.text) == (
            (text, "") if "commentary" in name else ("", text)
        )
        assert (heard.said, heard.thought, reply.reasoning) == (text, reasoning, reasoning)
        assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == calls
        assert (reply.usage, reply.ending) == (usage, ENDINGS.get(name, "stop"))
        if api != "gemini":  # which sends each call whole
            written = {(c.name, c.arguments) for c in reply.calls if c.arguments != "{}"}
            assert written <= set(heard.calls.values())


@pytest.mark.parametrize("name", FAILURES)
async def test_a_recorded_error_fails_however_its_bytes_are_cut(name):
    api, body = recording(name)
    words, trouble = FAILURES[name]
    for chunks in cuttings(body):
        with pytest.raises(ProviderError, match=words) as raised:
            await decode(api, chunks)
        assert raised.value.trouble == trouble


def replayed(api, reply):
    """The next request after `reply`, which has been through the ledger's encoding."""
    model, wire = Model("a/b", "b", api), find_wire(api)
    prompt = UserMessage((Text("Hello."),))
    _, stamp = wire.encode(Request(model, "", [prompt]))
    native = reply.native and {"stamp": stamp, "parts": reply.native}
    stored = msgspec.json.encode(msgspec.structs.replace(reply, model=model.name, native=native))
    messages = [prompt, msgspec.json.decode(stored, type=type(reply))]
    return json.loads(b"".join(wire.encode(Request(model, "", messages))[0]))


@pytest.mark.parametrize("name", REPLIES)
async def test_whatever_a_recording_signed_goes_back_unchanged(name):
    api, body = recording(name)
    events = [
        e for e in events_in(body) if "output_item.done" in str(e) or api != "openai-responses"
    ]
    fields = r'"(?:signature|thoughtSignature|encrypted_content|data)": "([^"]+)"'
    sent = json.dumps(replayed(api, await decode(api, [body])))
    assert re.findall(fields, sent) == re.findall(fields, json.dumps(events))


ODD_VALUES = (None, True, -1, 2**70, 1.5, "", "\ud83d", "text", [], [None], [{}], {}, {"type": 1})


def damage(value, chance):
    """Replace or remove one value somewhere inside."""
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.8:
        damage(value[key], chance)
    elif chance.random() < 0.2:
        del value[key]
    else:
        value[key] = json.loads(json.dumps(chance.choice(ODD_VALUES)))


def sound_streams(api):
    synthetic = wires.reply(api, "Hi.", [("id", "glob", {"pattern": "*"})], thinks=True).raw
    if api == "ollama":
        return [[json.loads(line) for line in synthetic.splitlines()]]
    bodies = [synthetic, *(recording(name)[1] for name in REPLIES if name.startswith(api))]
    return [
        events if len(events := events_in(b)) < 16 else events[:6] + events[-9:] for b in bodies
    ]


@pytest.mark.parametrize("api", wires.APIS)
async def test_a_damaged_stream_fails_cleanly_or_gives_a_reply_that_can_be_sent_back(api):
    chance, streams, replies = random.Random(api), json.dumps(sound_streams(api)), 0
    frame = "{}\n" if api == "ollama" else "data: {}\n\n"
    for _ in range(400):
        events = chance.choice(json.loads(streams))
        for _ in range(chance.randint(1, 6)):
            if events:
                damage(events, chance)
        body = bytearray("".join(frame.format(json.dumps(event)) for event in events).encode())
        if body and chance.random() < 0.2:
            body[chance.randrange(len(body))] = chance.randrange(256)
        try:
            reply = await decode(api, [bytes(body)])
        except ProviderError:
            continue
        replies += 1
        assert replayed(api, reply)
    assert 40 < replies < 400


@pytest.mark.parametrize("api", wires.APIS)
async def test_a_stream_that_ends_early_never_gives_part_of_a_reply(api):
    body = wires.reply(api, "a\u2028€", [("id", "glob", {"pattern": "*"})], thinks=True).raw
    whole = []
    for end in range(len(body) + 1):
        try:
            reply = await decode(api, [body[:end]])
        except ProviderError as error:
            assert error.trouble == "passing"
        else:
            whole.append((reply.text, [json.loads(call.arguments) for call in reply.calls]))
    assert whole and all(each == ("a\u2028€", [{"pattern": "*"}]) for each in whole)
