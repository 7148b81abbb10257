import pytest
import trio

from actors.mailbox import ActorDead, Mailbox
from actors.supervisor import Budget, Escalation, supervise


async def test_a_crash_fails_the_ask_in_hand_and_the_restart_answers_the_next(nursery):
    mailbox = Mailbox("divider")

    async def divider():
        async for number, reply in mailbox:
            reply.resolve(12 // number)

    bad, good = (mailbox.address.ask(lambda reply, n=n: (n, reply)) for n in (0, 4))
    nursery.start_soon(supervise, "divider", divider, Budget(), mailbox.fail_asks_in_hand)
    with pytest.raises(ActorDead, match="crashed"):
        await bad
    assert await good == 3


def crashing(times, gap):
    """A child that crashes after `gap` seconds, that many times, and the list of its starts."""
    starts = []

    async def child():
        starts.append(trio.current_time())
        await trio.sleep(gap)
        if len(starts) <= times:
            raise ValueError("boom")

    return child, starts


async def test_crashes_within_the_window_escalate(autojump_clock):
    child, starts = crashing(9, gap=1)
    with pytest.raises(Escalation) as raised:
        await supervise("child", child, Budget(restarts=2, seconds=30))
    assert isinstance(raised.value.__cause__, ValueError) and len(starts) == 3


async def test_crashes_that_are_far_apart_never_escalate(autojump_clock):
    child, starts = crashing(9, gap=100)
    await supervise("child", child, Budget(restarts=2, seconds=30))
    assert len(starts) == 10


async def test_a_crash_that_meets_a_cancellation_stays_with_its_supervisor():
    crashes = []

    async def child():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(trio.sleep_forever)
            owner.cancel()
            raise ValueError("a synthetic crash")

    with trio.CancelScope() as owner:
        await supervise("child", child, on_crash=lambda: crashes.append(1))
    assert crashes == [1] and owner.cancelled_caught
