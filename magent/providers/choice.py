"""From a name such as `provider/model` to a Model."""

from collections.abc import Mapping

from magent.config.errors import SettingsError
from magent.config.providers import ModelFacts
from magent.config.settings import Settings
from magent.providers.request import Model

_EXAMPLE = """model = "local/MODEL"

[providers.local]
api = "openai-chat"
base_url = "http://127.0.0.1:8080/v1"
"""


def choose_model(name: str | None, settings: Settings, environment: Mapping[str, str]) -> Model:
    name = name or settings.model
    if not name:
        raise SettingsError(f"No model is chosen. Put lines like these in config.toml:\n{_EXAMPLE}")
    provider, _, model = name.partition("/")
    table = settings.providers.get(provider)
    if not table or not model:
        raise SettingsError(
            f"Cannot use the model {name!r}. Write it as PROVIDER/MODEL, "
            "with a [providers.PROVIDER] table in config.toml."
        )
    key = environment.get(table.api_key_env or "", "").strip() or None
    if table.api_key_env and not key:
        raise SettingsError(f"{name} needs a key. Set the variable {table.api_key_env}.")
    facts = table.models.get(model, ModelFacts())
    return Model(provider, model, table.api, table.base_url.rstrip("/"), key, facts)


def key_variables(settings: Settings) -> set[str]:
    """The environment variables that hold provider keys, which no command may inherit."""
    return {table.api_key_env for table in settings.providers.values() if table.api_key_env}
