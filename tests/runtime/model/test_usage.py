import pytest

from magent.content.events import ContextMeasured
from magent.ledger.model import Options
from magent.runtime.model.usage import total_usage
from tests.support.model import Reply, call

PRICED = Options(model="paid/a")
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 800},
}
COST = 0.2 * 1 + 0.8 * 0.1 + 0.1 * 5


@pytest.fixture(autouse=True)
def paid(model, configure):
    facts = "context_window = 50000, price = { input = 1000, output = 5000, cache_read = 100 }"
    configure(f'providers.paid = {{ base_url = "{model.url}", models.a = {{ {facts} }} }}')
    model.script = lambda body: Reply("Done.", usage=USAGE)


def delegating(model):
    spawn = call("spawn_agent", agent="general", prompt="Child's task.", task_name="survey")
    steps = [Reply(calls=s.calls, usage=USAGE) for s in (spawn, call("wait_agent"))]

    def script(body):
        is_child = "Child's task." in str(body["messages"][1])
        return steps.pop(0) if steps and not is_child else Reply("Done.", usage=USAGE)

    model.script = script


async def test_the_gauge_shows_the_context_and_the_cost_so_far(chat):
    await chat.ask(options=PRICED)
    await chat.ask(options=PRICED)
    gauge = [event for event in chat.events if isinstance(event, ContextMeasured)][-1]
    assert (gauge.used, gauge.size, gauge.cost) == (1100, 50000, pytest.approx(2 * COST))


async def test_usage_counts_children_and_survives_a_restart(chat, model):
    delegating(model)
    await chat.ask(options=PRICED)
    await chat.session.close()
    await chat.reopen()
    report = (await chat.ask("/usage")).text
    own, child, whole = (part.split("\n- ") for part in report.split("\n\n"))
    assert own[:3] == ["This session, paid/a", "Cost: $2.34", "Requests: 3"]
    assert own[3:] == ["Input: 3,000", "From cache: 2,400 (80%)", "Output: 300"]
    assert child[0] == "survey, paid/a" and whole[:3] == ["Total", "Cost: $3.12", "Requests: 4"]
    assert max(map(len, report.splitlines())) < 40
    assert total_usage(chat.runtime.store, chat.session.id).cost == pytest.approx(4 * COST)


async def test_an_unknown_price_is_never_zero(chat):
    await chat.ask()
    assert "Cost: unknown" in (await chat.ask("/usage")).text
    await chat.ask(options=PRICED)
    assert "$0.7800 + unknown" in (await chat.ask("/usage")).text
    assert total_usage(chat.runtime.store, chat.session.id).cost is None
    assert [e.cost for e in chat.events if isinstance(e, ContextMeasured)] == [None]


async def test_the_spending_limit_covers_children_and_can_be_raised(chat, model, configure, home):
    configure("spending_limit = 2")
    delegating(model)
    outcome = await chat.ask(options=PRICED)
    assert (outcome.code, len(model.requests)) == ("spending-limit", 3)
    file = home / "config.toml"
    file.write_text(file.read_text().replace("limit = 2", "limit = 9"))
    assert (await chat.ask(options=PRICED)).status == "completed"


async def test_a_limit_that_cannot_be_kept_is_pointed_out_once(chat, configure):
    configure("spending_limit = 2")
    await chat.ask()
    await chat.ask()
    (notice,) = chat.notices
    assert "spending_limit cannot count it" in notice
