"""What is sent back to a model: its own signed parts, and bytes that caches can match."""

import itertools
import json
import re

import pytest

from magent.content.blocks import Image, Text
from magent.content.events import Notice
from magent.ledger.model import Options
from magent.providers.history import PIECE
from magent.runtime.mail.requests import TurnRequest
from tests.support.model import Reply, call, delta, sse
from tests.support.wires import (
    APIS,
    HISTORY,
    PNG,
    SIGNATURE,
    THOUGHT,
    anthropic_events,
    provider,
    refused,
    reply,
)

GLOB = [("call_1", "glob", {"pattern": "*.none"})]


@pytest.fixture
def speak(chat, model, configure):
    """One turn with a signed tool round, on a model of the given format."""
    for api in APIS:
        configure(provider(api, model.url))

    async def turn(api, name="a", calls=GLOB, **options):
        model.will(reply(api, "Looking.", calls, thinks=True), reply(api, f"Said by {api}."))
        outcome = await chat.ask(options=Options(model=f"my-{api}/{name}", **options))
        assert (outcome.status, outcome.text) == ("completed", f"Said by {api}.")
        return model.bodies[-1].decode()

    return turn


@pytest.mark.parametrize("api", APIS)
async def test_signed_parts_return_to_their_maker_also_after_a_restart(chat, speak, api):
    mark = THOUGHT if api == "ollama" else SIGNATURE
    assert (await speak(api)).count(mark) == 1
    await chat.session.close()
    await chat.reopen()
    body = await speak(api)
    assert body.count(mark) == 2 and (api == "gemini" or body.count(THOUGHT) == 2)


async def test_a_block_cut_off_before_its_signature_is_left_out(chat, model, speak):
    blocks = [({"type": "text"}, {"text": "Half."}), ({"type": "thinking"}, {"thinking": "Unsig"})]
    model.will(Reply(raw=sse(*anthropic_events(blocks, "max_tokens"))))
    assert (await chat.ask(options=Options(model="my-anthropic/a"))).ending == "length"
    body = await speak("anthropic")
    assert "Half." in body and "Unsig" not in body


@pytest.mark.parametrize(("first", "second"), list(itertools.product(APIS, APIS)))
async def test_another_model_gets_the_history_and_nothing_signed(model, speak, first, second):
    await speak(first, "a")
    await speak(second, "b")
    body = model.bodies[2].decode()
    assert f"Said by {first}." in body and "Looking." in body and "*.none" in body
    assert SIGNATURE not in body and THOUGHT not in body
    assert ("skip_thought_signature_validator" in body) == (second == "gemini")


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
async def test_foreign_call_ids_become_ones_that_every_provider_takes(model, speak, api):
    ids = ["functions.bash:3", "x" * 400, "x" * 400 + "y"]
    await speak("gemini", calls=[(id, "glob", {"pattern": "*"}) for id in ids])
    await speak(api)
    pattern = rb'"(?:id|call_id|tool_call_id|tool_use_id)":"([^"]*)"'
    sent, again = (re.findall(pattern, body)[:6] for body in model.bodies[2:])
    assert sent[:3] == sent[3:] and len(set(sent)) == 3 and sent == again
    assert all(re.fullmatch(rb"[A-Za-z0-9]{9}", id) for id in sent)


@pytest.mark.parametrize("api", APIS)
async def test_each_request_extends_the_one_before_byte_for_byte(chat, model, speak, api):
    await speak(api, "claude-opus-5-6")
    await speak(api, "claude-opus-5-6")
    await chat.session.close()
    await chat.reopen()
    await speak(api, "claude-opus-5-6")
    for earlier, later in itertools.pairwise(model.bodies):
        assert later.startswith(earlier.removesuffix(b"]}") + b",")


async def test_cache_marks_and_keys_are_set(chat, model, speak):
    await speak("anthropic")
    body = model.requests[-1]
    assert body["cache_control"] == body["system"][-1]["cache_control"] == {"type": "ephemeral"}
    await speak("openai-responses")
    assert model.requests[-1]["prompt_cache_key"] == chat.session.id
    assert "prompt_cache_key" not in await speak("openai-chat")  # imitators may refuse it


@pytest.mark.parametrize(("name", "kept"), [("claude-opus-5-6", 0), ("claude-opus-4-6", 1)])
async def test_bound_thinking_is_dropped_once_what_came_before_it_changes(speak, name, kept):
    await speak("anthropic", name)
    assert (await speak("anthropic", name, agent="plan")).count(SIGNATURE) == kept + 1
    assert (await speak("anthropic", name, agent="plan")).count(SIGNATURE) == kept + 2


async def test_refused_reasoning_is_left_out_for_good(model, speak):
    await speak("anthropic")
    model.will(refused("messages.1.content.0: Invalid `signature` in `thinking` block"))
    assert (await speak("anthropic")).count(SIGNATURE) == 1
    assert (await speak("anthropic")).count(SIGNATURE) == 2


async def test_a_refused_image_does_not_fail_the_session(chat, model):
    model.script = lambda body: refused("image input is unsupported") if PNG in str(body) else "OK."
    ticket = chat.session.submit(TurnRequest((Text("See?"), Image(PNG, "image/png"))))
    assert (await ticket.outcome).text == "OK."
    assert any("without the images" in e.text for e in chat.events if isinstance(e, Notice))
    assert (await chat.ask()).text == "OK." and len(model.requests) == 3
    assert "cannot take" in model.messages("user")[0]["content"]


async def test_deepseek_gets_reasoning_on_every_assistant_message(chat, model, configure):
    configure(provider("openai-chat", model.url, "deepseek"))
    await chat.ask()
    model.will(Reply(reasoning="Mine.", calls=[("glob", {"pattern": "*"})]))
    await chat.ask(options=Options(model="deepseek/deepseek-v4-pro"))
    assert [m["reasoning_content"] for m in model.messages("assistant")] == ["", "Mine."]


async def test_mistral_never_gets_a_user_message_straight_after_a_tool(chat, model, configure):
    configure(provider("openai-chat", model.url, "mistral"))
    model.will(call("glob", pattern="*"), refused("no"))
    await chat.ask()
    await chat.ask(options=Options(model="mistral/mistral-medium-latest"))
    assert [m["role"] for m in model.messages()][-3:] == ["tool", "assistant", "user"]
    assert "stream_options" not in model.requests[-1]


async def test_openrouter_gets_its_reasoning_details_back_whole(chat, model):
    pieces = [{"text": "Two "}, {"text": "parts."}, {"signature": SIGNATURE}]
    block = {"type": "reasoning.text", "index": 0}
    chunks = [delta(reasoning_details=[block | piece]) for piece in pieces]
    model.will(Reply(raw=sse(*chunks, delta("stop", content="Yes."))))
    await chat.ask()
    await chat.ask()
    whole = block | {"text": "Two parts.", "signature": SIGNATURE}
    assert model.messages("assistant")[0]["reasoning_details"] == [whole]


async def test_ollama_is_told_the_window_and_to_drop_nothing(model, speak):
    body = json.loads(await speak("ollama"))
    assert (body["options"]["num_ctx"], body["truncate"]) == (32768, False)
    assert model.paths[-1] == "/api/chat"


@pytest.mark.parametrize("api", APIS)
async def test_a_history_of_many_pieces_arrives_whole_and_in_order(chat, model, configure, api):
    configure(provider(api, model.url, context_window=10**7))
    prompts = [f"<{n}>" + "é" * (PIECE // 3) for n in range(6)]
    for prompt in prompts:
        model.will(reply(api, "Noted."))
        assert (await chat.ask(prompt, options=Options(model=f"my-{api}/a"))).text == "Noted."
    history = json.dumps(model.requests[-1][HISTORY.get(api, "messages")], ensure_ascii=False)
    assert re.findall(r"<\d>é+|Noted", history)[::2] == prompts


async def test_an_images_type_comes_from_its_bytes(chat, model):
    await chat.session.submit(TurnRequest((Text("See?"), Image(PNG, "image/jpeg")))).outcome
    assert f"data:image/png;base64,{PNG}" in str(model.messages())
