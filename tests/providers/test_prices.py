import pytest

from magent.config.settings import Settings
from magent.content.usage import Usage
from magent.providers import prices
from magent.providers.choice import find_model
from magent.providers.known import KNOWN
from tests.providers.keys import KEYS


async def test_every_offered_model_has_a_listed_price_and_a_window():
    for vendor, known in KNOWN.items():
        for name in known.models:
            model = find_model(f"{vendor}/{name}", Settings(), KEYS)
            assert (await prices.priced(model, Usage(1000, 100))).cost > 0, name
            assert await prices.context_window(model), name


async def test_listed_prices_count_the_cache_and_an_unlisted_model_has_none():
    haiku = find_model("anthropic/claude-haiku-4-5", Settings(), KEYS)
    cost = (await prices.priced(haiku, Usage(100_000, 1000, 80_000, 10_000))).cost
    assert cost == pytest.approx(0.01 * 1 + 0.08 * 0.1 + 0.01 * 1.25 + 0.001 * 5)
    assert await prices.context_window(haiku) == 200_000
    unlisted = find_model("groq/made-up", Settings(), KEYS)
    assert (await prices.priced(unlisted, Usage(1000, 100))).cost is None
