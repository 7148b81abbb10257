import trio

from magent.workspace.local import LocalWorkspace
from magent.workspace.walk import walk


async def test_a_walk_can_be_cancelled_inside_one_large_folder(tmp_path):
    for number in range(1000):
        (tmp_path / str(number)).touch()
    taken = []

    def take(names):
        taken.extend(names)
        scope.cancel()

    with trio.CancelScope() as scope:
        await walk(LocalWorkspace(str(tmp_path), None), str(tmp_path), lambda _: True, take)
    assert 0 < len(taken) < 1000
