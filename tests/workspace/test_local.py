import os
import socket

import pytest
import trio

from magent.config.errors import MagentError
from magent.workspace.local import LocalWorkspace
from magent.workspace.walk import walk


async def test_remove_has_the_guards_of_write(tmp_path):
    workspace, file, lock = LocalWorkspace(str(tmp_path), None), tmp_path / "a", tmp_path / ".#a"
    file.write_text("now")
    with pytest.raises(MagentError, match="just changed"):
        await workspace.put_back(str(file), None, b"before")
    lock.symlink_to(f"ann@{socket.gethostname()}.{os.getpid()}")
    with pytest.raises(MagentError, match="unsaved changes"):
        await workspace.put_back(str(file), None, b"now")
    lock.unlink()
    await workspace.put_back(str(file), None, b"now")
    assert not file.exists()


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
