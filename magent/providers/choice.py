"""From a name such as `provider/model` to a Model. Nothing here contacts anything."""

import functools
from collections.abc import Iterator, Mapping

from magent.config.errors import SettingsError
from magent.config.mcp import McpServer
from magent.config.providers import Api, ModelFacts, ProviderSettings
from magent.config.settings import Settings
from magent.config.web import BUILT_IN_SOURCES, SearchSource
from magent.providers import addresses
from magent.providers.known import KNOWN, bundled_facts, facts_of, is_described
from magent.providers.request import Model
from magent.providers.wire import find_wire

GPTEL = "gptel"
NO_MODEL = """No model is set up. Do one of these:

Set a provider's key, and Magent uses that provider:
    export ANTHROPIC_API_KEY=...     # or OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY, ...

Use a local model:
    ollama pull qwen3
    magent run --model ollama/qwen3 "Explain this project"
  To keep it, put this line in config.toml:
    model = "ollama/qwen3"

In Emacs, set gptel-backend and gptel-model as for gptel itself.
`magent models` shows what is usable, and where config.toml is."""

_ENTRA_TOKEN = "eyJ"  # how Azure's other credential begins, which is a bearer token
_NO_TABLE = ProviderSettings()
_KNOWN_KEYS = frozenset(name for known in KNOWN.values() for name in known.key_variables)


def find_model(name: str, settings: Settings, environment: Mapping[str, str]) -> Model:
    """Any model but gptel's, which only Emacs can describe."""
    provider, _, model = name.partition("/")
    if not model or provider not in providers(settings):
        raise SettingsError(
            f"Cannot use the model {name!r}. Write it as PROVIDER/MODEL. The providers are "
            f"{', '.join(providers(settings))}; a [providers.NAME] table in config.toml adds one."
        )
    table, known = settings.providers.get(provider, _NO_TABLE), KNOWN.get(provider)
    address, source = _address(provider, table, environment)
    if not (endpoint := _endpoint(address, table.api, provider, model)):
        raise SettingsError(f"Set {source} to an address such as http://127.0.0.1:8080/v1.")
    api, url = endpoint
    variables = known.header_variables if known else {}
    headers = {h: value for h, v in variables.items() if (value := environment.get(v, "").strip())}
    if variable := key_variable(provider, settings, environment):
        if not (key := environment.get(variable, "").strip()):
            raise SettingsError(f"{name} needs a key. Set the variable {variable}.")
        headers |= find_wire(api).credentials(key)
        if addresses.is_azure(url) and not key.startswith(_ENTRA_TOKEN):
            headers["api-key"] = key
    headers = checked_headers(headers | table.headers, name)
    facts = facts_of(model, [table.models], _shipped_facts(api, provider, url, model))
    return Model(name, model, api, url, headers, facts)


def providers(settings: Settings) -> list[str]:
    return [name for name in {**settings.providers, **KNOWN} if name != GPTEL]


def key_variable(provider: str, settings: Settings, environment: Mapping[str, str]) -> str | None:
    """The variable that does or should hold the key. None if the provider needs no key."""
    if (chosen := settings.providers.get(provider, _NO_TABLE).api_key_env) is not None:
        return chosen or None
    usual = KNOWN[provider].key_variables if provider in KNOWN else ()
    return next(
        (name for name in usual if environment.get(name, "").strip()), next(iter(usual), None)
    )


def key_variables(settings: Settings) -> set[str]:
    """The environment variables that hold keys, which no command may inherit."""
    tables: tuple[ProviderSettings | SearchSource | McpServer, ...] = (
        *settings.providers.values(),
        *settings.search_sources.values(),
        *BUILT_IN_SOURCES.values(),
        *settings.mcp_servers.values(),
    )
    return {table.api_key_env for table in tables if table.api_key_env} | _KNOWN_KEYS


def has_key(provider: str, settings: Settings, environment: Mapping[str, str]) -> bool:
    variable = key_variable(provider, settings, environment)
    return not variable or bool(environment.get(variable, "").strip())


def model_from_keys(settings: Settings, environment: Mapping[str, str]) -> str | None:
    for provider, known in KNOWN.items():
        if known.models and has_key(provider, settings, environment):
            return f"{provider}/{known.models[0]}"
    return None


def models_of(provider: str, settings: Settings) -> Iterator[str]:
    """The models worth offering. A provider may have any number of others."""
    named = settings.providers.get(provider, _NO_TABLE).models
    usual = KNOWN[provider].models if provider in KNOWN else ()
    for model in dict.fromkeys((*named, *usual)):
        if not set(model) & set("*?[|"):
            yield f"{provider}/{model}"


def has_sibling(model: Model, other_id: str, settings: Settings) -> bool:
    """Whether `other_id` is known to be another model of the same provider."""
    provider = model.name.partition("/")[0]
    own = settings.providers.get(provider, _NO_TABLE).models
    tables = (*bundled_facts(model.api, provider, model.url), own)
    offered = models_of(provider, settings)
    return is_described(other_id, tables) or f"{provider}/{other_id}" in offered


def checked_headers(headers: Mapping[str, str], name: str) -> dict[str, str]:
    """An HTTP library would quote a bad value, and so the key, in its error."""
    for header, value in headers.items():
        if not (header + value).isascii() or not (header + value).isprintable():
            raise SettingsError(
                f"The key for {name} (header {header!r}) holds a line break or some other "
                "character that no key has. Copy it again."
            )
    return {header.lower(): value.strip() for header, value in headers.items()}


@functools.lru_cache(64)
def _shipped_facts(api: str, provider: str, url: str, model: str) -> ModelFacts:
    return facts_of(model, bundled_facts(api, provider, url))


@functools.lru_cache(64)
def _endpoint(text: str, api: Api | None, provider: str, model: str) -> tuple[Api, str] | None:
    """The wire format and the whole URL. None if `text` is no address."""
    if not (address := addresses.parse(text)):
        return None
    usual = KNOWN[provider].api if provider in KNOWN else "openai-chat"
    api = api or addresses.api_at(address) or usual
    url = find_wire(api).endpoint(addresses.base_of(address), model)
    return api, addresses.with_query(url, address.query)


def _address(
    provider: str, table: ProviderSettings, environment: Mapping[str, str]
) -> tuple[str, str]:
    """As it was written, and where."""
    url, source = table.base_url or "", f"base_url under [providers.{provider}] in config.toml"
    if not url and (known := KNOWN.get(provider)):
        url, source = environment.get(known.url_variable) or known.base_url, known.url_variable
        if known.api == "ollama" and "://" not in url:  # OLLAMA_HOST is `host` or `host:port`
            url = f"http://{url}" if ":" in url.rpartition("]")[2] else f"http://{url}:11434"
    return url, source
