"""Servers that speak a format almost as its vendor does."""

import json
import re
import sys

import pytest

from magent.content.tools import ToolSpec
from magent.ledger.model import Options
from magent.providers.quirks.schemas import portable
from tests.support.model import Reply, chat_stream
from tests.support.wires import HISTORY, provider, refused

ARGUMENTS = {"pattern": "*.none"}
FUNCTION = {"name": "glob", "arguments": json.dumps(ARGUMENTS)}
SERVER = """import json, sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("s")
server.add_tool(lambda labels: "tagged", name="tag")
server._tool_manager.get_tool("tag").parameters = json.loads(sys.argv[1])
server.run()
"""


def whole(api, text, calls):
    """A reply that is not streamed, with `calls` calls."""
    ids = [f"c{n}" for n in range(calls)]
    if api == "openai-chat":
        message = {"content": text, "tool_calls": [{"function": FUNCTION} for _ in ids]}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}
    if api == "openai-responses":
        said = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        made = [{"type": "function_call", "call_id": id, **FUNCTION} for id in ids]
        return {"status": "completed", "output": [said, *made]}
    if api == "anthropic":
        made = [{"type": "tool_use", "id": id, "name": "glob", "input": ARGUMENTS} for id in ids]
        return {"content": [{"type": "text", "text": text}, *made], "stop_reason": "end_turn"}
    if api == "bedrock":
        made = [{"toolUse": {"toolUseId": id, "name": "glob", "input": ARGUMENTS}} for id in ids]
        return {
            "output": {"message": {"content": [{"text": text}, *made]}},
            "stopReason": "end_turn",
        }
    made = [{"functionCall": {"name": "glob", "args": ARGUMENTS}} for _ in ids]
    return [
        {"candidates": [{"content": {"parts": [{"text": text}, *made]}, "finishReason": "STOP"}]}
    ]


def as_json(value):
    return Reply(
        raw=json.dumps(value, indent=1).encode(), headers={"content-type": "application/json"}
    )


@pytest.mark.parametrize(
    "api", ["openai-chat", "openai-responses", "anthropic", "gemini", "bedrock"]
)
async def test_a_reply_that_is_not_streamed_is_used(chat, model, configure, api):
    configure(provider(api, model.url))
    model.will(as_json(whole(api, "Looking.", 2)), as_json(whole(api, "Four.", 0)))
    assert (await chat.ask(options=Options(model=f"my-{api}/a"))).text == "Four."
    history = model.requests[-1][HISTORY.get(api, "messages")]
    assert len(re.findall(r"""pattern['"]: ['"]\*\.none""", str(history))) == 2


async def test_json_that_is_no_reply_points_at_the_settings(chat, model):
    model.will(as_json({"status": "healthy"}))
    outcome = await chat.ask()
    assert "base_url" in outcome.text and "healthy" in outcome.text and len(model.requests) == 1


@pytest.mark.parametrize("label", ["", "application/json"])
async def test_a_stream_is_read_whatever_its_label(chat, model, label):
    model.will(Reply(raw=chat_stream(Reply(["Fo", "ur."])), headers={"content-type": label}))
    assert (await chat.ask()).text == "Four."


@pytest.mark.parametrize("end", ["", "/chat/completions"])
async def test_azure_gets_its_query_and_its_header(chat, model, configure, end):
    configure(provider("openai-chat", f"{model.url}/deployments/d{end}?api-version=2025-01-01"))
    await chat.ask(options=Options(model="my-openai-chat/a"))
    assert model.paths == ["/v1/deployments/d/chat/completions?api-version=2025-01-01"]
    assert model.headers[0]["api-key"] == "secret-test-key"


@pytest.mark.parametrize(
    "wrong",
    [
        refused("Not Found", 404),
        as_json({"error": "Unexpected endpoint or method. (POST /chat/completions)"}),
    ],
)
async def test_an_address_without_its_v1_works(chat, model, configure, wrong):
    configure(provider("openai-chat", model.url.removesuffix("/v1")))
    model.script = lambda body: "Found." if model.paths[-1].startswith("/v1/") else wrong
    await chat.choose(model="my-openai-chat/a")
    assert [(await chat.ask()).text for _ in range(2)] == ["Found.", "Found."]
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"type": "array"}, {"type": "array", "items": {}}),
        (
            {"anyOf": [{"type": ["array", "null"]}]},
            {"anyOf": [{"type": ["array", "null"], "items": {}}]},
        ),
        (
            {"type": "array", "items": [{"type": "number"}], "additionalItems": False},
            {"type": "array", "prefixItems": [{"type": "number"}], "items": {}},
        ),
        ({"type": "number", "required": True, "exclusiveMinimum": True}, {"type": "number"}),
        ({"default": {"type": "array"}}, {"default": {"type": "array"}}),
    ],
)
def test_a_disliked_schema_is_mended(given, sent):
    tool = portable(ToolSpec("a", "", {"properties": {"required": given}}))
    assert tool.parameters == {"properties": {"required": sent}}


async def test_no_mcp_schema_fails_every_request(chat, model, configure):
    properties = {"labels": {"type": "array"}, "code": {"type": "string", "pattern": "(?P<a>b)"}}
    schema = json.dumps({"type": "object", "properties": properties})
    arguments = json.dumps(["-c", SERVER, schema])
    configure(
        f'mcp_servers.s = {{ command = "{sys.executable}", args = {arguments}, startup_wait = 60 }}'
    )

    def tag(body):
        return next(t["function"] for t in body["tools"] if t["function"]["name"] == "mcp__s__tag")

    no = refused("Invalid schema for function 'mcp__s__tag': '(?P<a>b)' is not a 'regex'.")
    model.script = lambda body: no if "pattern" in str(tag(body)["parameters"]) else "Fine."
    assert [(await chat.ask()).text for _ in range(2)] == ["Fine.", "Fine."]
    first, _, last = map(tag, model.requests)
    assert first["parameters"]["properties"]["labels"] == {"type": "array", "items": {}}
    assert (
        set(last["parameters"]["properties"]) == set(properties)
        and "(?P<a>b)" in last["description"]
    )
