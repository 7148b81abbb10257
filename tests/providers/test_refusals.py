"""Providers' refusals, in their own words, and what a turn makes of each."""

import json

import pytest

from magent.ledger.model import Options
from tests.support.model import Reply, delta, sse
from tests.support.wires import provider, refused, reply

TOO_LONG = {
    "Copilot": "prompt token count of 131072 exceeds the limit of 128000",
    "LM Studio": "tokens to keep from the initial prompt is greater than the context length",
    "z.ai": "Prompt too long",
    "z.ai in China": "Prompt exceeds max length",
    "Together": "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
    "OpenRouter": "Input length 9000 exceeds the maximum allowed input length of 8192 tokens.",
    "MiniMax": "invalid params, context window exceeds limit",
    "Kimi": "Your request exceeded model token limit: 262144 (requested: 291351)",
    "DashScope": "Range of input length should be [1, 129024]",
    "LiteLLM": "litellm.ContextWindowExceededError: Context Window exceeded for given call.",
    "Ollama": "prompt too long; exceeded max context length by 12 tokens",
    "Bedrock": "Input is too long for requested model.",
}


@pytest.mark.parametrize(
    "refusal",
    [
        *(pytest.param(refused(words), id=name) for name, words in TOO_LONG.items()),
        pytest.param(Reply(raw=sse(delta("model_context_window_exceeded"))), id="z.ai's stream"),
        pytest.param(
            Reply(raw=sse({"error": {"code": 1261, "message": "Prompt too long"}})), id="code"
        ),
    ],
)
async def test_an_overflow_leads_to_a_compaction(chat, model, refusal):
    model.will("word " * 3000, refusal, "A summary.", "Fits.")
    await chat.ask()
    assert (await chat.ask()).text == "Fits." and "A summary." in str(model.messages())


@pytest.mark.parametrize(
    ("status", "words", "is_kept"),
    [
        (400, "The model `gpt-9` does not exist or you do not have access to it.", True),
        (400, "max_tokens: 64000 > 8192, which is the maximum allowed", True),
        (400, "This organization has been disabled.", True),
        (400, "registry.ollama.ai/library/llama3.2-vision:latest does not support tools", True),
        (400, "The model `image` does not exist", True),
        (400, "Something that nobody has seen before", True),
        (403, "Your key may not use this model", True),
        (403, 'a/b requires moderation on OpenAI. Your input was flagged for "violence"', False),
        (400, "The prompt triggered Azure OpenAI's content management policy.", False),
        (400, "Content Exists Risk", False),
    ],
)
async def test_a_prompt_is_dropped_only_if_its_content_is_blamed(
    chat, model, status, words, is_kept
):
    model.will(refused(words, status))
    outcome = await chat.ask("Write the parser.")
    assert words in outcome.text and ("Check the key" in outcome.text) == (
        is_kept and status == 403
    )
    await chat.ask("Try again.")
    assert ("Write the parser." in str(model.messages())) == is_kept


@pytest.mark.parametrize(
    "code",
    ["bio_policy", "cyber_policy", "misalignment_policy_violation", "data_residency_mismatch"],
)
async def test_a_policy_error_is_not_retried(chat, model, configure, code):
    configure(provider("openai-responses", model.url))
    failed = {"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}}
    model.will(Reply(raw=sse(failed)))
    outcome = await chat.ask(options=Options(model="my-openai-responses/a"))
    assert (outcome.status, len(model.requests)) == ("failed", 1)


async def test_a_used_up_subscription_says_when_to_come_back(chat, model):
    error = {"type": "usage_limit_reached", "message": "Limit reached", "resets_in_seconds": 9000}
    model.will(Reply(status=429, raw=json.dumps({"error": error}).encode()))
    assert ((await chat.ask()).code, len(model.requests)) == ("rate-limited", 1)


async def test_an_unverified_organisation_goes_on_without_summaries(chat, model, configure):
    configure(provider("openai-responses", model.url))
    words = "Your organization must be verified to generate reasoning summaries."
    fine = reply("openai-responses", "Fine.")
    model.script = lambda body: refused(words) if "summary" in body["reasoning"] else fine
    await chat.choose(model="my-openai-responses/gpt-5.4", effort="high")
    assert [(await chat.ask()).text for _ in range(2)] == ["Fine.", "Fine."]
    assert len(model.requests) == 3 and model.requests[-1]["reasoning"] == {"effort": "high"}
    assert len(chat.notices) == 1 and "without `reasoning.summary`" in chat.notices[0]


@pytest.mark.parametrize(
    ("name", "requests"), [("claude-opus-4-7", 1), ("claude-sonnet-5-6", 1), ("an-alias", 2)]
)
async def test_temperature_is_left_out_for_a_model_that_refuses_it(
    chat, model, configure, name, requests
):
    configure(provider("anthropic", model.url))
    no = refused("`temperature` is deprecated for this model.")
    model.script = lambda body: no if "temperature" in body else reply("anthropic", "Fine.")
    outcome = await chat.ask(options=Options(model=f"my-anthropic/{name}", temperature=0.2))
    assert (outcome.text, len(model.requests)) == ("Fine.", requests)
    assert "temperature" in chat.notices[0]


async def test_an_older_claude_gets_its_temperature_and_streams_arguments(chat, model, configure):
    configure(provider("anthropic", model.url))
    no = refused("tools.0.custom.eager_input_streaming: Extra inputs are not permitted")
    model.will(no, reply("anthropic", "Fine."))
    options = Options(model="my-anthropic/claude-haiku-4-5", temperature=0.2)
    assert (await chat.ask(options=options)).text == "Fine."
    first, second = model.requests
    assert all(tool["eager_input_streaming"] for tool in first["tools"])
    assert "eager" not in str(second["tools"]) and second["temperature"] == 0.2


async def test_a_parameter_that_was_never_sent_is_not_blamed(chat, model):
    model.will(refused("Unsupported parameter: temperature"))
    assert ((await chat.ask()).status, len(model.requests)) == ("failed", 1)


async def test_a_key_for_several_workspaces_is_told_which(chat, model, configure):
    configure(provider("anthropic", model.url, "anthropic"))
    no = refused("This request must include the anthropic-workspace-id header")
    fine = reply("anthropic", "Fine.")
    model.script = lambda body: (
        fine if model.headers[-1].get("anthropic-workspace-id") == "w" else no
    )
    await chat.choose(model="anthropic/claude-opus-5-6")
    assert "Set the variable ANTHROPIC_WORKSPACE_ID" in (await chat.ask()).text
    chat.runtime.environment["ANTHROPIC_WORKSPACE_ID"] = "w"
    assert (await chat.ask()).text == "Fine."
