"""A backend that Emacs exported from gptel, as a Model."""

from typing import Any

import msgspec
from msgspec.structs import replace

from magent.config.providers import ModelFacts, Price, ProviderSettings
from magent.config.settings import Settings
from magent.editor.gptel import GptelBackend
from magent.providers.addresses import with_query
from magent.providers.choice import GPTEL, checked_headers
from magent.providers.known import bundled_facts, facts_of, load_facts
from magent.providers.request import RELAY, Model
from magent.providers.tuning import merged
from magent.providers.wire import count_at

_COPILOT, _CHATGPT = "gptel--gh", "gptel-openai-oauth"
_APIS = {
    "gptel-openai": "openai-chat",
    "gptel-deepseek": "openai-chat",
    "gptel-openai-responses": "openai-responses",
    "gptel-anthropic": "anthropic",
    "gptel-gemini": "gemini",
    "gptel-ollama": "ollama",
    "gptel-bedrock": "bedrock",
    _COPILOT: "openai-chat",
    _CHATGPT: "openai-responses",
}
# Each has a table of facts. What gptel lists as their costs is not what the user pays.
_SUBSCRIPTIONS = {_COPILOT: "copilot", _CHATGPT: "chatgpt"}


def exported_model(backend: GptelBackend, settings: Settings) -> Model:
    name = f"{GPTEL}/{backend.name}:{backend.model}"
    own = settings.providers.get(GPTEL, ProviderSettings()).models
    window = round(1000 * (backend.context_window or 0)) or None
    price = None
    if backend.input_cost and backend.output_cost and backend.type not in _SUBSCRIPTIONS:
        price = Price(backend.input_cost, backend.output_cost)
    if not backend.url or backend.type not in _APIS:
        # Claude must be given a limit, and gptel's default one is too low for writing a file.
        limit = facts_of(backend.model, [load_facts("anthropic")]).max_output_tokens
        facts = facts_of(backend.model, ({"*": ModelFacts(window, limit)}, own))
        return Model(name, backend.model, RELAY, "", {}, replace(facts, images=False), price)
    api, url = _APIS[backend.type], backend.url
    if backend.type == _COPILOT and url.endswith("/responses"):
        api = "openai-responses"
    tables = bundled_facts(api, GPTEL, url)
    if subscription := _SUBSCRIPTIONS.get(backend.type):
        tables += (load_facts(subscription),)
    params = merged(*(msgspec.json.decode(each, type=dict[str, Any]) for each in backend.params))
    told = ModelFacts(count_at(params, "options", "num_ctx") or window, images=backend.images)
    facts = facts_of(backend.model, (*tables, {"*": told}, own))
    facts = replace(facts, request_options=merged(params, {"stream": None}, facts.request_options))
    headers = checked_headers(backend.headers or {}, name)
    return Model(
        name, backend.model, api, _streaming(api, url), headers, facts, price, backend.curl
    )


def _streaming(api: str, url: str) -> str:
    """In two formats it is the address that asks for a stream."""
    if api == "gemini":
        return with_query(url.replace(":generateContent", ":streamGenerateContent"), "alt=sse")
    return f"{url}-stream" if api == "bedrock" and url.endswith("/converse") else url
