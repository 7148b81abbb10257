import email.utils
import itertools
import socket
import time

import pytest
import trio

from magent.content.events import TextDelta
from magent.ledger.model import Options
from magent.providers.failures import ProviderError, heed, http_refusal
from magent.providers.sending.retries import Patience, persist
from tests.support.model import Reply, delta, sse
from tests.support.waiting import until
from tests.support.wires import provider, refused

PATIENCE = Patience(idle=300, retries=8, offline=600)


def failure(status, body="busy", **headers):
    error = http_refusal(status, body)
    heed(error, {name.replace("_", "-"): value for name, value in headers.items()})
    return error


async def waits(*errors, told=None):
    """The seconds between attempts that fail with `errors` and then succeed."""
    times, remaining = [], list(errors)

    async def attempt():
        times.append(trio.current_time())
        if remaining:
            raise remaining.pop(0)

    await persist(attempt, PATIENCE, (told if told is not None else []).append)
    return [later - earlier for earlier, later in itertools.pairwise(times)]


async def test_it_waits_as_told_and_says_so(autojump_clock):
    date = email.utils.formatdate(time.time() + 90, usegmt=True)
    gemini = '{"error": {"message": "slow", "details": [{"retryDelay": "13s"}]}}'
    seconds, dated, precise, detailed = await waits(
        failure(429, retry_after="7"),
        failure(429, retry_after=date),
        failure(503, retry_after="1", retry_after_ms="250"),
        failure(429, gemini),
        told=(told := []),
    )
    assert (seconds, precise, detailed) == pytest.approx((7, 0.25, 13)) and 60 < dated <= 90
    assert told[0] == "HTTP 429: busy\nTrying again in 7 s (1 of 8)."


@pytest.mark.parametrize("header", ["soon", "nan", "inf", "", "Mon, 99 Jan 99999"])
async def test_an_unreadable_wait_is_a_short_one(autojump_clock, header):
    assert 0 < (await waits(failure(429, retry_after=header)))[0] <= 0.5


async def test_retries_back_off_and_are_bounded(autojump_clock):
    assert 6 <= (await waits(*[failure(529)] * 8))[-1] <= 8
    with pytest.raises(ProviderError, match="529"):
        await waits(*[failure(529)] * 9)


async def test_a_laptop_has_minutes_to_find_its_network(autojump_clock):
    offline = ProviderError("cannot connect", trouble="offline")
    assert sum(await waits(*[offline] * 20)) > 300
    with pytest.raises(ProviderError):
        await waits(*[offline] * 40)


@pytest.mark.parametrize(
    ("status", "body", "trouble", "code"),
    [
        (408, "", "passing", "provider"),
        (404, "no such model", None, "provider"),
        (400, "bad expected_revision", None, "provider"),
        (429, '{"error": {"code": "insufficient_quota"}}', None, "provider"),
        (500, "tools param requires --jinja flag", None, "provider"),
        (429, "Rate limit: reduce the length of the messages", "passing", "provider"),
        (400, '{"error": {"code": "context_length_exceeded"}}', None, "overflow"),
        (400, "This model's maximum context length is 8192 tokens", None, "overflow"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", None, "overflow"),
        (400, "The input token count (9) exceeds the maximum number of tokens", None, "overflow"),
        (400, '{"error": {"type": "exceed_context_size_error"}}', None, "overflow"),
        (400, '{"error": "the input length exceeds the context length"}', None, "overflow"),
        (413, "", None, "overflow"),
    ],
)
def test_errors_are_told_apart(status, body, trouble, code):
    error = failure(status, body)
    assert (error.trouble, error.code) == (trouble, code)


async def test_a_very_long_wait_ends_the_turn_and_says_when_to_come_back(chat, model):
    model.will(refused("Daily limit.", 429, retry_after="86400"))
    outcome = await chat.ask()
    assert (outcome.code, len(model.requests)) == ("rate-limited", 1)
    assert "Daily limit." in outcome.text and "Try again after 20" in outcome.text


async def test_a_401_is_not_retried(chat, model):
    model.will(refused("Bad key.", 401))
    assert ((await chat.ask()).code, len(model.requests)) == ("unauthorized", 1)


async def test_a_wait_is_visible_and_can_be_cancelled(chat, model):
    model.will(refused("Slow down.", 429, retry_after="100"))
    ticket = chat.submit("Go.")
    assert "Slow down.\nTrying again in 100 s" in (await until(lambda: chat.notices))[0]
    chat.session.abort()
    with trio.fail_after(30):
        assert (await ticket.outcome).status == "interrupted"


async def test_a_retry_does_not_double_the_text(chat, model):
    broken = sse(delta(content="Hel"), {"error": {"message": "busy"}})
    model.will(Reply(raw=broken, headers={"retry-after": "0"}), "Hello.")
    assert (await chat.ask()).text == "Hello."
    await chat.ask()
    assert [message["content"] for message in model.messages("assistant")] == ["Hello."]
    assert len({e.message_id for e in chat.events if isinstance(e, TextDelta)}) == 3


async def test_a_local_server_that_is_not_running_is_named(chat, configure):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        configure(provider("ollama", f"http://{address}"))
        outcome = await chat.ask(options=Options(model="my-ollama/a"))
    assert address in outcome.text and "Is the server running?" in outcome.text
    assert len(chat.notices) == 2


async def test_a_connection_dropped_before_any_answer_is_replaced_at_once(chat, model):
    def hang_up(body):
        raise ConnectionError

    model.will(hang_up, "Second try.")
    assert (await chat.ask()).text == "Second try." and not chat.notices
