"""The providers that need no settings, and the facts about models that ship with Magent."""

import functools
import tomllib
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from magent.config.providers import Api, ModelFacts

FactTable = Mapping[str, ModelFacts]


class Known(Struct, frozen=True):
    api: Api
    base_url: str
    key_variables: tuple[str, ...] = ()
    models: tuple[str, ...] = ()  # those offered in menus; the first is the default
    url_variable: str = ""  # the vendor's own way to name another address
    header_variables: Mapping[str, str] = {}  # by header


# With no model chosen, the first of these that has a key is used.
KNOWN = {
    "anthropic": Known(
        "anthropic",
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY",),
        ("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5"),
        "ANTHROPIC_BASE_URL",
        {"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"},
    ),
    "openai": Known(
        "openai-responses",
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        ("gpt-6.2-sol", "gpt-6.3-astra", "gpt-6-luna"),
        "OPENAI_BASE_URL",
    ),
    "gemini": Known(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        ("gemini-3.8-flash", "gemini-3.1-pro-preview"),
    ),
    "deepseek": Known(
        "openai-chat",
        "https://api.deepseek.com",
        ("DEEPSEEK_API_KEY",),
        ("deepseek-v4-pro", "deepseek-flash"),
    ),
    "openrouter": Known(
        "openai-chat",
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        ("anthropic/claude-sonnet-5.6",),
    ),
    "groq": Known(
        "openai-chat", "https://api.groq.com/openai/v1", ("GROQ_API_KEY",), ("openai/gpt-oss-120b",)
    ),
    "mistral": Known(
        "openai-chat", "https://api.mistral.ai/v1", ("MISTRAL_API_KEY",), ("mistral-medium-latest",)
    ),
    "xai": Known("openai-chat", "https://api.x.ai/v1", ("XAI_API_KEY",), ("grok-4.7",)),
    "ollama": Known("ollama", "http://127.0.0.1:11434", url_variable="OLLAMA_HOST"),
}


@functools.lru_cache(64)
def bundled_facts(api: str, provider: str, url: str) -> tuple[FactTable, ...]:
    """The wire format's table, then that of the vendor, who is known by name or by host."""
    host = urlsplit(url).netloc
    vendors = [
        name
        for name, known in KNOWN.items()
        if known.api.startswith("openai")
        and (name == provider or urlsplit(known.base_url).netloc == host)
    ]
    formats = ["anthropic", api] if api == "bedrock" else [api]
    return tuple(map(load_facts, [*formats, *vendors[:1]]))


def facts_of(
    model: str, tables: Iterable[FactTable], below: ModelFacts | None = None
) -> ModelFacts:
    """Lay each entry that matches over those before it. In a table, the exact name comes last.

    Without the facts `below` them, it starts from what the model's name tells.
    """
    known = below or facts_of(model, [load_facts("families")], ModelFacts())
    names = {model, _usual_name(model)}
    for table in tables:
        matching = (k for k in table if k != model and any(_matches(name, k) for name in names))
        for facts in filter(None, map(table.get, (*matching, model))):
            known = replace(known, **{k: v for k, v in asdict(facts).items() if v is not None})
    return known


def is_described(model: str, tables: Iterable[FactTable]) -> bool:
    return any(key != "*" and _matches(model, key) for table in tables for key in table)


def _usual_name(model: str) -> str:
    """Bedrock and Copilot each spell Claude's names in a way of their own."""
    name = model.lower().rpartition("anthropic.")[2]
    return name.replace(".", "-") if name.startswith("claude-") else name


def _matches(model: str, key: str) -> bool:
    return key in ("*", model) or any(fnmatchcase(model, each) for each in key.split("|"))


@functools.cache
def load_facts(name: str) -> FactTable:
    text = (Path(__file__).parent / "facts" / f"{name}.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, ModelFacts])
