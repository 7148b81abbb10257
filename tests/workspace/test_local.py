import os
import socket

import pytest

from magent.config.errors import MagentError
from magent.workspace.local import LocalWorkspace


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
