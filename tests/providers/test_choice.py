"""Providers, facts and prices. No request is made here."""

import msgspec
import pytest

from magent.config.errors import SettingsError
from magent.config.settings import Settings
from magent.content.events import Notice
from magent.content.usage import Usage
from magent.ledger.model import Options
from magent.providers import prices
from magent.providers.choice import find_model, key_variables, model_from_keys
from magent.providers.known import KNOWN
from magent.providers.tuning import body_fields
from tests.support.cli import magent
from tests.support.wires import provider, reply

KEYS = dict.fromkeys(key_variables(Settings()), "a-key")
ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}


def settings(**providers):
    return msgspec.convert({"providers": providers}, Settings)


def fields(name, effort="auto", thinking="auto"):
    return body_fields(find_model(name, Settings(), KEYS), effort, thinking)


@pytest.mark.parametrize(
    ("variable", "url", "header"),
    [
        ("ANTHROPIC_API_KEY", "https://api.anthropic.com/v1/messages", "x-api-key"),
        ("OPENAI_API_KEY", "https://api.openai.com/v1/responses", "authorization"),
        ("GEMINI_API_KEY", ":streamGenerateContent?alt=sse", "x-goog-api-key"),
        ("GOOGLE_API_KEY", "https://generativelanguage.googleapis.com/v1beta/", "x-goog-api-key"),
        ("DEEPSEEK_API_KEY", "https://api.deepseek.com/chat/completions", "authorization"),
        ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1/chat/completions", "authorization"),
        ("GROQ_API_KEY", "https://api.groq.com/openai/v1/chat/completions", "authorization"),
        ("MISTRAL_API_KEY", "https://api.mistral.ai/v1/chat/completions", "authorization"),
        ("XAI_API_KEY", "https://api.x.ai/v1/chat/completions", "authorization"),
    ],
)
def test_a_usual_key_variable_is_enough(variable, url, header):
    environment = {variable: "a-key\n"}
    model = find_model(model_from_keys(Settings(), environment), Settings(), environment)
    assert url in model.url and model.headers[header].endswith("a-key")
    assert variable in key_variables(Settings()) and "a-key" not in repr(model)


def test_ollama_is_never_chosen_for_the_user_and_needs_no_settings():
    assert model_from_keys(Settings(), {}) is None
    assert find_model("ollama/qwen3", Settings(), {}).url == "http://127.0.0.1:11434/api/chat"
    elsewhere = find_model("ollama/qwen3", Settings(), {"OLLAMA_HOST": "box"})
    assert elsewhere.url == "http://box:11434/api/chat"


def test_a_key_for_a_gateway_goes_to_that_gateway():
    environment = KEYS | {"OPENAI_BASE_URL": "https://gateway.test/v1/"}
    assert (
        find_model("openai/a", Settings(), environment).url == "https://gateway.test/v1/responses"
    )


@pytest.mark.parametrize(
    ("name", "table", "key", "words"),
    [
        ("gpt-5", {}, "", "PROVIDER/MODEL"),
        ("openai/a", {}, "", "Set the variable OPENAI_API_KEY"),
        ("openai/a", {}, "sec\nret", "line break"),
        ("mine/a", {}, "", "Set base_url under"),
        ("mine/a", {"base_url": "ftp://localhost"}, "", "Set base_url under"),
        ("mine/a", {"base_url": "http://[:port"}, "", "Set base_url under"),
    ],
)
def test_an_unusable_model_says_what_to_do(name, table, key, words):
    with pytest.raises(SettingsError, match=words) as raised:
        find_model(name, settings(mine=table), {"OPENAI_API_KEY": key})
    assert "sec" not in str(raised.value)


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


def test_the_users_facts_win_and_the_exact_name_wins_most():
    models = {
        "o3": {"context_window": 2},
        "o*": {"context_window": 1, "thinking": {"disabled": {}}},
    }
    model = find_model("openai/o3", settings(openai={"models": models}), KEYS)
    assert model.facts.context_window == 2 and body_fields(model, "auto", "disabled") == {}
    assert body_fields(model, "high", "auto") == {"reasoning": {"effort": "high"}}


async def test_every_offered_model_has_a_listed_price_and_a_window():
    for vendor, known in KNOWN.items():
        for name in known.models:
            model = find_model(f"{vendor}/{name}", Settings(), KEYS)
            assert (await prices.priced(model, Usage(1000, 100))).cost > 0, name
            assert await prices.context_window(model), name


def test_deepseeks_flash_model_takes_images_under_its_old_name_too():
    assert "deepseek-v4-flash" not in KNOWN["deepseek"].models
    names = ("deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro")
    seeing = [find_model(f"deepseek/{name}", Settings(), KEYS).facts.images for name in names]
    assert seeing == [True, True, False]


async def test_listed_prices_count_the_cache_and_an_unlisted_model_has_none():
    haiku = find_model("anthropic/claude-haiku-4-5", Settings(), KEYS)
    cost = (await prices.priced(haiku, Usage(100_000, 1000, 80_000, 10_000))).cost
    assert cost == pytest.approx(0.01 * 1 + 0.08 * 0.1 + 0.01 * 1.25 + 0.001 * 5)
    assert await prices.context_window(haiku) == 200_000
    unlisted = find_model("groq/made-up", Settings(), KEYS)
    assert (await prices.priced(unlisted, Usage(1000, 100))).cost is None


def test_magent_models_shows_what_is_usable_and_why(home, model):
    shown = magent("models").stdout
    assert "yes: TEST_KEY is set" in shown and "no: OPENAI_API_KEY is not set" in shown
    assert "New sessions use test/scripted, from config.toml" in shown
    assert "secret-test-key" not in shown and not model.requests


def test_with_no_model_the_message_has_the_lines_to_type(home, project):
    (home / "config.toml").unlink()
    result = magent("run", "Hi.", cwd=project)
    assert result.returncode == 2
    assert "export ANTHROPIC_API_KEY=" in result.stderr and "--model ollama/" in result.stderr


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        (" localhost:8080/v1/ ", "http://localhost:8080/v1/chat/completions"),
        ("192.168.1.9:1234/v1", "http://192.168.1.9:1234/v1/chat/completions"),
        ("api.example.com/v1", "https://api.example.com/v1/chat/completions"),
        ("https://example.com/v1/chat/completions", "https://example.com/v1/chat/completions"),
        ("https://example.com/v1/responses?a=1#b", "https://example.com/v1/responses?a=1"),
        ("https://example.com/x/v1/messages", "https://example.com/x/v1/messages"),
        (
            "https://example.com/v1beta/models/b:generateContent?key=k",
            "https://example.com/v1beta/models/a:streamGenerateContent?alt=sse&key=k",
        ),
    ],
)
def test_an_address_works_as_it_was_pasted(pasted, url):
    assert find_model("mine/a", settings(mine={"base_url": pasted}), {}).url == url


@pytest.mark.parametrize(
    ("part", "said"),
    [
        ("Opus", "now uses `anthropic/claude-opus-5-6`"),
        ("small", "now uses `mine/small`"),
        ("claude", "could be anthropic/claude-sonnet-5-6 or anthropic/claude-opus-5-6"),
        ("nothing", "Write it as PROVIDER/MODEL"),
    ],
)
async def test_model_takes_an_unambiguous_part_of_a_name(chat, model, configure, part, said):
    models = "models = { small = {}, smaller = {} }"
    configure(f'providers.mine = {{ base_url = "{model.url}", {models} }}')
    chat.runtime.environment["ANTHROPIC_API_KEY"] = "a-key"
    assert said in (await chat.ask(f"/model {part}")).text


@pytest.mark.parametrize(
    ("usual", "wish", "used"),
    [
        ("deepseek/deepseek-v4-pro", "haiku", "deepseek-flash"),
        ("anthropic/claude-sonnet-5-6", "haiku", "claude-haiku-5-5"),
        ("anthropic/claude-sonnet-5-6", "opus", "claude-opus-5-6"),
        ("deepseek/deepseek-v4-pro", "sonnet", "deepseek-v4-pro"),
        ("test/scripted", "haiku", "scripted"),
    ],
)
async def test_an_agent_may_name_a_model_by_its_size(
    chat, model, configure, home, usual, wish, used
):
    api = "anthropic" if usual.startswith("anthropic") else "openai-chat"
    configure(provider("anthropic", model.url, "anthropic"))
    configure(provider("openai-chat", model.url, "deepseek"))
    config = home / "config.toml"
    config.write_text(config.read_text().replace("test/scripted", usual))
    (home / "agent").mkdir()
    (home / "agent/sized.md").write_text(f"---\ndescription: Sized\nmodel: {wish}\n---\nWork.\n")
    model.will(reply(api, "Done."))
    assert (await chat.ask(options=Options(agent="sized"))).text == "Done."
    assert model.requests[-1]["model"] == used
    assert not [event for event in chat.events if isinstance(event, Notice)]
