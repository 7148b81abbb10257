"""The `[providers]` tables of config.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class ModelFacts(Struct, frozen=True, forbid_unknown_fields=True):
    context_window: Annotated[int, Meta(gt=0)] | None = None


class ProviderSettings(Struct, frozen=True, forbid_unknown_fields=True):
    base_url: str
    api: Literal["openai-chat"] = "openai-chat"
    api_key_env: str | None = None
    models: dict[str, ModelFacts] = {}
