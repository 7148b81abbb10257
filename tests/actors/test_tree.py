import trio
from trio.testing import wait_all_tasks_blocked

from actors.tree import Name, Node, snapshot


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
