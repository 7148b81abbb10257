import os
import shutil
import subprocess
from pathlib import Path

import pytest

from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.workspace.host import open_workspace
from magent.workspace.worktrees.worktree import Worktree


@pytest.mark.parametrize("moment", ["checkout-index", "worktree remove"])
async def test_a_worktree_that_a_kill_cut_short_is_cleared_and_can_be_made_again(tmp_path, moment):
    project, git = tmp_path / "project", tmp_path / "git"
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / "a.txt").write_text("a")
    # From that moment no git runs, as if Magent had been killed.
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *"{moment}"*) touch {tmp_path}/dead;; esac\n'
        f'[ ! -e {tmp_path}/dead ] || kill -KILL 0\nexec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    workspace = open_workspace(Scope(str(project), True), None)
    dying = dict(os.environ, PATH=f"{tmp_path}:{os.environ['PATH']}")
    cut_short = await Worktree.locate(workspace, dying, "one")
    with pytest.raises(MagentError):
        await cut_short.create(lambda name: False)
        await cut_short.remove_if_it_holds(Worktree.base)

    worktree = await Worktree.locate(workspace, os.environ, "one")
    assert not await worktree.exists()
    await worktree.clear_unfinished()
    assert not list(project.glob(".git/**/*one"))
    await worktree.create(lambda name: False)
    assert await worktree.exists()
    assert Path(worktree.path, "a.txt").read_text() == "a"
