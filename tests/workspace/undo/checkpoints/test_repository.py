import os
import subprocess

import pytest
import trio

from magent.workspace.undo.checkpoints import baseline
from magent.workspace.undo.checkpoints.baseline import Baseline

COMMIT = "git add -A; git -c user.name=t -c user.email=t@example.org commit -qm x --allow-empty"


@pytest.fixture
def turn(project, tmp_path):
    """Does `outside`, then gives the earlier text of each file that `command` changes."""

    async def turn(outside, command=":"):
        await trio.run_process(outside, shell=True, cwd=project, stdout=subprocess.DEVNULL)
        before = Baseline(str(project), tmp_path / "state", {"PATH": os.environ["PATH"]})
        try:
            await before.take()
            await trio.run_process(command, shell=True, cwd=project)
            return {d.path.rpartition("/")[2]: d.before for d in await before.differences()}
        finally:
            before.close()

    return turn


async def test_a_file_is_kept_after_git_has_forgotten_it(turn):
    await turn(f"{COMMIT}; echo one >a; touch -t 200101010000 a; {COMMIT}")
    forget = "git reset -q HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now"
    assert await turn(forget, "rm a") == {"a": b"one\n"}


@pytest.mark.parametrize(
    "ignore",
    [
        "echo app.db >.gitignore",
        "mkdir -p .git/info; echo app.db >.git/info/exclude",
        "echo app.db >../ignored; git config core.excludesFile ../ignored",
    ],
)
async def test_a_file_that_is_now_ignored_is_left_out(turn, ignore):
    await turn("echo 1 >app.db")
    assert await turn(ignore, "echo 2 >>app.db") == {}


async def test_an_ignored_file_that_is_now_tracked_is_kept(turn):
    await turn("echo a >.gitignore; echo one >a")
    assert await turn("git add -f a", "rm a") == {"a": b"one\n"}


async def test_files_that_were_committed_meanwhile_do_not_count_against_the_limit(
    turn, monkeypatch
):
    monkeypatch.setattr(baseline, "MAX_FILES", 5)
    await turn("echo one >a")
    assert await turn(f"touch 1 2 3 4 5 6; {COMMIT}", "rm a") == {"a": b"one\n"}
