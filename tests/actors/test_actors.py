import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from actors.mailbox import ActorDead, Mailbox, MailboxFull
from actors.supervisor import Budget, Escalation, supervise
from actors.tree import Name, Node, snapshot


async def test_an_ask_gets_the_first_answer_only():
    with Mailbox("echo") as mailbox:
        answer = mailbox.address.ask(lambda reply: reply)
        reply = await anext(mailbox)
        reply.resolve(1)
        reply.fail(ValueError())
        assert await answer == 1


async def test_a_full_mailbox_refuses_all_but_urgent_messages_and_keeps_order():
    with Mailbox("busy", capacity=1) as mailbox:
        mailbox.address.tell("work")
        with pytest.raises(MailboxFull):
            mailbox.address.tell("more")
        mailbox.address.tell("abort", urgent=True)
        assert [await anext(mailbox), await anext(mailbox)] == ["work", "abort"]


async def test_a_stopped_actor_fails_waiting_and_later_asks():
    with Mailbox("gone") as mailbox:
        waiting = mailbox.address.ask(lambda reply: reply)
    with pytest.raises(ActorDead):
        await waiting
    with pytest.raises(ActorDead, match="gone has stopped"):
        mailbox.address.ask(lambda reply: reply)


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


@pytest.mark.parametrize(("gap", "runs"), [(1, 3), (100, 10)])
async def test_only_crashes_within_the_window_escalate(autojump_clock, gap, runs):
    started = []

    async def child():
        started.append(trio.current_time())
        await trio.sleep(gap)
        if len(started) < 10:
            raise ValueError("boom")

    try:
        await supervise("child", child, Budget(restarts=2, seconds=30))
    except Escalation as escalation:
        assert isinstance(escalation.__cause__, ValueError)
    assert len(started) == runs


async def test_a_snapshot_shows_named_tasks_under_their_owners():
    async def owner(name):
        async with trio.open_nursery() as inner:
            inner.start_soon(trio.sleep_forever, name=Name(name))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(owner, "turn", name=Name("session"))
        nursery.start_soon(owner, "through plumbing")
        await wait_all_tasks_blocked()
        tree = snapshot(nursery.parent_task)
        nursery.cancel_scope.cancel()
    assert tree == (Node("session", (Node("turn"),)), Node("through plumbing"))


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
