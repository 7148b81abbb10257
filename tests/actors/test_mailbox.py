import pytest

from actors.mailbox import ActorDead, Mailbox, MailboxFull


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
