"""From a model's name to its address, key and facts. No request is made here."""

import msgspec
import pytest

from magent.config.errors import SettingsError
from magent.config.settings import Settings
from magent.providers.choice import find_model, key_variables, model_from_keys
from magent.providers.known import KNOWN
from magent.providers.tuning import body_fields
from tests.providers.keys import KEYS


def settings(**providers):
    return msgspec.convert({"providers": providers}, Settings)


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


def test_the_users_facts_win_and_the_exact_name_wins_most():
    models = {
        "o3": {"context_window": 2},
        "o*": {"context_window": 1, "thinking": {"disabled": {}}},
    }
    model = find_model("openai/o3", settings(openai={"models": models}), KEYS)
    assert model.facts.context_window == 2 and body_fields(model, "auto", "disabled") == {}
    assert body_fields(model, "high", "auto") == {"reasoning": {"effort": "high"}}


def test_deepseeks_flash_model_takes_images_under_its_old_name_too():
    assert "deepseek-v4-flash" not in KNOWN["deepseek"].models
    names = ("deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro")
    seeing = [find_model(f"deepseek/{name}", Settings(), KEYS).facts.images for name in names]
    assert seeing == [True, True, False]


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
