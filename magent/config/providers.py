"""The `[providers]` tables of config.toml."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Api = Literal["openai-chat", "openai-responses", "anthropic", "gemini", "ollama", "bedrock"]
Tokens = Annotated[int, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0)]


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. Cached tokens cost as much as input, unless stated."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class ModelFacts(Struct, frozen=True, forbid_unknown_fields=True):
    """What is known of a model. None leaves a fact to the more general tables below this one."""

    context_window: Tokens | None = None
    max_output_tokens: Tokens | None = None
    price: Price | None = None
    images: bool | None = None
    small_model: str | None = None  # the same provider's, for agents that ask for `haiku`
    request_options: dict[str, Any] | None = None  # merged into each request's body
    unsupported: tuple[str, ...] | None = None  # dotted paths that are taken out of it

    reasons: bool | None = None
    effort_field: str | None = None  # a dotted path into the body
    efforts: dict[Literal["minimal", "low", "medium", "high", "xhigh"], str | int] | None = None
    # What each mode adds to the body. A mode that is missing cannot be guaranteed.
    thinking: dict[Literal["auto", "enabled", "disabled"], dict[str, Any]] | None = None

    alternate_roles: bool | None = None
    cache_hints: bool | None = None
    binds_thinking: bool | None = None
    counts_whole_prompt: bool | None = None
    eager_input: bool | None = None
    image_header: str | None = None
    initiator_header: str | None = None
    max_tokens_field: str | None = None
    replay_reasoning: Literal["own", "always", "never"] | None = None
    stream_options: bool | None = None
    user_after_tool: bool | None = None  # false is the older way to say `alternate_roles`


class ProviderSettings(Struct, frozen=True, forbid_unknown_fields=True):
    base_url: str | None = None
    api: Api | None = None
    api_key_env: str | None = None
    headers: dict[str, str] = {}
    models: dict[str, ModelFacts] = {}  # by name, or by a pattern with `*`
