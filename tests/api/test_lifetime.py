import itertools

import trio

from magent.api import lifetime
from tests.support.model import Reply
from tests.support.waiting import until


async def test_an_unused_daemon_ends_and_one_with_a_client_does_not(runtime, autojump_clock):
    with trio.move_on_after(3 * lifetime.IDLE_SECONDS) as patience:
        await lifetime.outlived(runtime, lambda: True)
    assert patience.cancelled_caught
    began = trio.current_time()
    await lifetime.outlived(runtime, lambda: False)
    assert trio.current_time() - began == lifetime.IDLE_SECONDS


async def test_an_upgraded_daemon_ends_once_its_turn_has(chat, model, monkeypatch):
    versions = itertools.count()
    monkeypatch.setattr(lifetime, "installation", lambda: next(versions))
    monkeypatch.setattr(lifetime, "_POLL_SECONDS", 0.01)
    model.will(Reply(hang=True))
    chat.submit("Work.")
    await until(lambda: model.requests)
    with trio.move_on_after(0.2) as patience:
        await lifetime.outlived(chat.runtime, lambda: True)
    assert patience.cancelled_caught
    chat.session.abort()
    await lifetime.outlived(chat.runtime, lambda: True)
