"""What a request cost, and how much a model can hold, from its facts or the genai-prices list."""

import functools
import importlib
import threading
from typing import TYPE_CHECKING

import trio
from msgspec.structs import replace

from magent.config.providers import Price
from magent.content.usage import Usage
from magent.providers.request import Model

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_listings: "dict[tuple[str, str], tuple[Provider, ModelInfo] | None]" = {}


def prepare(model: Model) -> None:
    """The list takes a third of a second to load. Spend that while the model is writing."""
    if _may_be_listed(model) and not (model.facts.price and model.facts.context_window):
        _start_loading()


async def context_window(model: Model) -> int | None:
    if model.facts.context_window:
        return model.facts.context_window
    listing = await _listing(model)
    return listing[1].context_window if listing else None


async def priced(model: Model, usage: Usage) -> Usage:
    """The user's own price comes first, then what the provider charged, then the list."""
    if price := model.facts.price:
        return replace(usage, cost=_cost(usage, price))
    if usage.cost is not None:
        return usage
    if listing := await _listing(model):
        return replace(usage, cost=_listed_cost(usage, *listing))
    return replace(usage, cost=_cost(usage, model.rough_price)) if model.rough_price else usage


def _cost(usage: Usage, price: Price) -> float:
    fresh = max(usage.input - usage.cache_read - usage.cache_write, 0)
    return (
        fresh * price.input
        + usage.cache_read * (price.input if price.cache_read is None else price.cache_read)
        + usage.cache_write * (price.input if price.cache_write is None else price.cache_write)
        + usage.output * price.output
    ) / 1e6


def _listed_cost(usage: Usage, provider: "Provider", info: "ModelInfo") -> float | None:
    import genai_prices  # noqa: PLC0415

    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        return float(info.calc_price(counts, provider).total_price)
    except ValueError:  # the provider's counts contradict each other
        return None


def _may_be_listed(model: Model) -> bool:
    return model.url.startswith("https:")


async def _listing(model: Model) -> "tuple[Provider, ModelInfo] | None":
    if not _may_be_listed(model):
        return None
    key = model.url.partition("?")[0], model.id
    if key not in _listings:
        _listings[key] = await trio.to_thread.run_sync(_look_up, *key, abandon_on_cancel=True)
    return _listings[key]


def _look_up(url: str, model_id: str) -> "tuple[Provider, ModelInfo] | None":
    _start_loading().join()
    from genai_prices.data_snapshot import get_snapshot  # noqa: PLC0415

    try:
        return get_snapshot().find_provider_model(model_id, None, None, url)
    except LookupError:
        return None


@functools.cache
def _start_loading() -> threading.Thread:
    def load() -> None:
        importlib.import_module("genai_prices.data_snapshot").get_snapshot()

    thread = threading.Thread(target=load, name="prices", daemon=True)
    thread.start()
    return thread
