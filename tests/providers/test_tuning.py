import pytest

from magent.config.errors import SettingsError
from magent.config.settings import Settings
from magent.providers.choice import find_model
from magent.providers.tuning import body_fields
from tests.providers.keys import KEYS

ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}


def fields(name, effort="auto", thinking="auto"):
    return body_fields(find_model(name, Settings(), KEYS), effort, thinking)


@pytest.mark.parametrize(
    ("name", "effort", "expected"),
    [
        ("anthropic/claude-opus-5-6", "auto", ADAPTIVE),
        ("anthropic/claude-opus-4-6", "xhigh", ADAPTIVE | {"output_config": {"effort": "max"}}),
        ("anthropic/claude-haiku-4-5", "auto", {}),
        (
            "anthropic/claude-sonnet-4-20250514",
            "low",
            {"thinking": {"type": "enabled", "budget_tokens": 2048}},
        ),
        ("openai/gpt-4.1", "high", {}),
        ("deepseek/any", "medium", {"thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        ("groq/llama-3.3-70b-versatile", "high", {}),
        ("xai/grok-4.7", "xhigh", {"reasoning_effort": "xhigh"}),
    ],
)
def test_effort_becomes_what_the_model_takes(name, effort, expected):
    assert fields(name, effort) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("openai/gpt-5.4", {"reasoning": {"effort": "none"}}),
        ("openai/gpt-4o", {}),
        ("openai/gpt-5-chat-latest", {}),
        ("groq/llama-3.3-70b-versatile", {}),
        ("mistral/codestral-latest", {}),
        ("ollama/Qwen3-Coder:30b", {}),
        ("openrouter/openai/gpt-4.1", {}),
        ("xai/grok-4-1-fast-non-reasoning", {}),
        ("anthropic/claude-opus-4-8", {"thinking": {"type": "disabled"}}),
        ("anthropic/claude-sonnet-5-5", {"thinking": {"type": "between_tools"}}),
        (
            "gemini/gemini-2.5-flash",
            {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}},
        ),
        ("deepseek/deepseek-v4-pro", {"thinking": {"type": "disabled"}}),
        ("groq/qwen/qwen3-32b", {"reasoning_effort": "none"}),
    ],
)
def test_disabled_thinking_suppresses_effort(name, expected):
    assert fields(name, "high", "disabled") == expected


@pytest.mark.parametrize(
    "name",
    [
        "openai/gpt-5",
        "openai/o3",
        "openai/gpt-5.4-pro",
        "openai/gpt-5.1-codex",
        "openai/gpt-6-astra",
        "anthropic/claude-opus-5-5",
        "anthropic/claude-fable-5",
        "gemini/gemini-2.5-pro",
        "ollama/qwen3",
        "groq/deepseek-r1-distill-llama-70b",
        "ollama/ministral-3-14b-reasoning",
        "gemini/gemini-3.8-flash",
        "openrouter/a/b",
        "mistral/magistral-medium",
    ],
)
def test_thinking_is_not_disabled_on_a_guess(name):
    with pytest.raises(SettingsError, match="no sure way"):
        fields(name, thinking="disabled")
