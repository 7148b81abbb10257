"""Real requests, checked against the types in each vendor's own SDK. No field may be unknown."""

import base64
import json
from collections.abc import Iterator

import pydantic
import pytest

from magent.content.blocks import Image, Text
from magent.ledger.model import Options
from magent.runtime.mail.requests import TurnRequest
from tests.support.wires import APIS, PNG, provider, reply


def without_extras(parsed, sent):
    """Fail if parsing dropped any field. The SDKs' lists are only validated when read."""
    if isinstance(sent, dict):
        assert set(sent) <= set(parsed), set(sent) - set(parsed)
        for key in sent:
            without_extras(parsed[key], sent[key])
    elif isinstance(sent, list | Iterator):
        for one, other in zip(parsed, sent, strict=True):
            without_extras(one, other)


def typed_dict(kind):
    adapter = pydantic.TypeAdapter(kind)
    return lambda body: without_extras(adapter.validate_python(body), body)


def checker(api):
    if api == "openai-chat":
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

        return typed_dict(CompletionCreateParamsStreaming)
    if api == "openai-responses":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        return typed_dict(ResponseCreateParamsStreaming)
    if api == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming

        return typed_dict(MessageCreateParamsStreaming)
    return check_gemini if api == "gemini" else check_ollama


def check_gemini(body):
    from google.genai import types

    kinds = {
        "contents": list[types.Content],
        "systemInstruction": types.Content,
        "tools": list[types.Tool],
        "generationConfig": types.GenerationConfig,
    }
    for field, value in body.items():  # these models forbid extra fields
        pydantic.TypeAdapter(kinds[field]).validate_json(json.dumps(value))


def check_ollama(body):
    import ollama
    from ollama._types import ChatRequest

    assert set(body) - set(ChatRequest.model_fields) == {"truncate", "shift"}  # server-only fields
    assert set(body["options"]) <= set(ollama.Options.model_fields)
    ChatRequest.model_validate(body)
    for message in body["messages"]:
        images = [ollama.Image(value=base64.b64decode(data)) for data in message.get("images", ())]
        parsed = ollama.Message.model_validate(message | {"images": images})
        without_extras(parsed.model_dump(), message)


MODELS = {
    "openai-chat": ["gpt-5.2"],
    "openai-responses": ["gpt-5.2"],
    "anthropic": ["claude-opus-4-6", "claude-haiku-4-5", "claude-sonnet-5-5"],
    "gemini": ["gemini-2.5-flash", "gemini-3.8-flash"],
    "ollama": ["gpt-oss:20b"],
}


@pytest.mark.parametrize("api", APIS)
async def test_requests_fit_the_vendors_types(chat, model, configure, project, api):
    name = "openai" if api == "openai-chat" else "vendor"
    configure(provider(api, model.url, name))
    (project / "dot.png").write_bytes(base64.b64decode(PNG))
    calls = [("call_1", "read_file", {"path": "dot.png", "source": "disk"}), ("call_2", "no", {})]
    model.will(reply("openai-chat", "Another model.", calls), "Seen.")
    await chat.ask()
    unanswered = []  # such a prompt goes with the next request
    for each in MODELS[api]:
        for options in (Options(effort="high"), Options(thinking="disabled"), Options()):
            model.replies.clear()
            # OpenAI's own type has no field for reasoning, which only its imitators send.
            model.will(reply(api, "Look.", calls, thinks=api != "openai-chat"), reply(api, "Done."))
            options = Options(model=f"{name}/{each}").over(options)
            request = TurnRequest((Text("See?"), Image(PNG, "image/png")), options=options)
            outcome = await chat.session.submit(request).outcome
            if outcome.status != "completed":
                assert "no sure way" in outcome.text
                unanswered.append(len(model.requests))
    check = checker(api)
    for body in model.requests[2:]:
        check(body)
    turns = (len(model.requests) - 2) // 2
    images = 1 + 2 * turns + sum(count < len(model.requests) for count in unanswered)
    assert turns >= 2 and model.bodies[-1].count(PNG.encode()) == images
    with pytest.raises((AssertionError, KeyError)):
        check(model.requests[-1] | {"made_up": 1})
