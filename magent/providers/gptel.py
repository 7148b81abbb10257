"""A backend that Emacs exported from gptel, as a Model."""

from typing import Any

import msgspec
from msgspec.structs import replace

from magent.config.providers import ModelFacts, Price, ProviderSettings
from magent.config.settings import Settings
from magent.editor.gptel import Backend
from magent.providers.choice import GPTEL, checked_headers
from magent.providers.known import bundled_facts, facts_of
from magent.providers.request import RELAY, Model
from magent.providers.tuning import merged
from magent.providers.wire import count_at

_APIS = {
    "gptel-openai": "openai-chat",
    "gptel-deepseek": "openai-chat",
    "gptel-openai-responses": "openai-responses",
    "gptel-anthropic": "anthropic",
    "gptel-gemini": "gemini",
    "gptel-ollama": "ollama",
}
_COPILOT = "gptel--gh"  # a subscription: its costs are not dollars for tokens


def exported_model(backend: Backend, settings: Settings) -> Model:
    name = f"{GPTEL}/{backend.name}:{backend.model}"
    own = settings.providers.get(GPTEL, ProviderSettings()).models
    window = round(1000 * (backend.context_window or 0)) or None
    price = None
    if backend.input_cost and backend.output_cost and backend.type != _COPILOT:
        price = Price(backend.input_cost, backend.output_cost)
    if not backend.url or backend.type not in _APIS:
        facts = facts_of(backend.model, ({"*": ModelFacts(window)}, own))
        return Model(name, backend.model, RELAY, "", {}, replace(facts, images=False), price)
    api, url = _APIS[backend.type], backend.url
    if api == "gemini":
        url = url.replace(":generateContent", ":streamGenerateContent")
        url += "" if "alt=sse" in url else f"{'&' if '?' in url else '?'}alt=sse"
    params = merged(*(msgspec.json.decode(each, type=dict[str, Any]) for each in backend.params))
    told = ModelFacts(count_at(params, "options", "num_ctx") or window, images=backend.images)
    facts = facts_of(backend.model, (*bundled_facts(api, GPTEL, url), {"*": told}, own))
    options = merged(params, {"stream": None}, facts.request_options)
    headers = checked_headers(backend.headers or {}, name)
    return Model(
        name, backend.model, api, url, headers, replace(facts, request_options=options), price
    )
