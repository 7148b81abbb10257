"""Background tasks, through the daemon and in real git repositories."""

import json
import shutil
from pathlib import Path

import pytest

from magent.config.paths import find_paths
from magent.config.scope import find_scope
from magent.config.settings import Settings
from magent.permissions.trust import project_files, trust
from tests.support.acp import AcpError
from tests.support.board import watch
from tests.support.model import call


class Tasks:
    def __init__(self, client, board, model, project):
        self.client, self.board, self.model, self.project = client, board, model, project

    async def run(self, line, **params):
        """Start one that runs `line`, and return its row once it has ended."""
        self.model.will(call("bash", command=line), "Done.")
        prompt = [{"type": "text", "text": "Work"}]
        self.started = await self.client.call(
            "_magent/task/start", cwd=str(self.project), prompt=prompt, **params
        )
        self.id = self.started["sessionId"]
        return await self.board.until(self.id, state="unread")

    async def tell(self, text):
        before = self.board.rows[self.id]["time"]
        await self.client.call("_magent/board/read", sessionId=self.id)
        await self.board.until(self.id, state="idle")
        await self.client.call("_magent/board/tell", sessionId=self.id, text=text)
        row = await self.board.until(self.id, state="unread")
        assert row["time"] > before
        return row

    async def do(self, verb):
        return (await self.client.call(f"_magent/task/{verb}", sessionId=self.id))["text"]

    def set_up(self, table, home=None):
        """Write the project's `[tasks]` and, given Magent's home, trust it."""
        (self.project / ".magent").mkdir()
        (self.project / ".magent/config.toml").write_text(f"[tasks]\n{table}\n")
        if home:
            scope, paths = find_scope(str(self.project)), find_paths(home)
            trust(scope, paths, project_files(scope, paths).digest, Settings())


@pytest.fixture
async def tasks(configure, client, model, project):
    configure('permissions.bash = "allow"')
    (project / "a.txt").write_text("one\ntwo\nthree\nfour\nfive\n")
    (project / ".gitignore").write_text("*.local\ncache/\n")
    return Tasks(client, await watch(client), model, project)


async def test_applying_merges_with_the_users_edits_and_can_be_undone(tasks, client, project):
    worktree = Path((await tasks.run("sed -i s/one/ONE/ a.txt; echo new >b.txt"))["worktree"])
    (project / "a.txt").write_text("one\ntwo\nthree\nfour\nFIVE\n")
    assert not (project / "b.txt").exists()
    await tasks.board.until(tasks.id, changes=2)
    assert await tasks.do("apply") == "Applied to the project: `a.txt`, `b.txt`."
    assert (project / "a.txt").read_text() == "ONE\ntwo\nthree\nfour\nFIVE\n"
    assert not worktree.exists()
    await tasks.board.until(tasks.id, state="idle", worktree=None, changes=None)
    await client.call("session/resume", sessionId=tasks.id, cwd=str(project))
    await client.prompt(tasks.id, "/undo")
    assert (project / "a.txt").read_text() == "one\ntwo\nthree\nfour\nFIVE\n"
    assert not (project / "b.txt").exists()


async def test_a_conflict_changes_nothing_and_keeps_the_worktree(tasks, project):
    worktree = Path((await tasks.run("sed -i s/one/ONE/ a.txt; echo new >b.txt"))["worktree"])
    (project / "a.txt").write_text("uno\n")
    with pytest.raises(AcpError, match=r"Nothing was applied(.|\n)*a\.txt"):
        await tasks.do("apply")
    assert ((project / "a.txt").read_text(), (project / "b.txt").exists()) == ("uno\n", False)
    assert (worktree / "b.txt").exists()


async def test_what_is_discarded_is_kept(tasks, home, project):
    line = r"mkdir d; printf '\0\377' >'d/é b'; echo changed >a.txt; rm .gitignore"
    worktree = Path((await tasks.run(line))["worktree"])
    said = await tasks.do("discard")
    (kept,) = (home / "kept").iterdir()
    assert str(kept) in said
    assert ((kept / "d/é b").read_bytes(), (kept / "a.txt").read_text()) == (b"\0\xff", "changed\n")
    assert not worktree.exists()
    assert (project / "a.txt").read_text().startswith("one")


@pytest.mark.parametrize("verb", ["apply", "discard"])
async def test_an_ignored_file_that_the_agent_wrote_is_kept(tasks, home, model, verb):
    await tasks.run("touch built.local")
    model.will(call("write_file", path="cache/notes", content="kept", expected_revision="absent"))
    await tasks.tell("Write notes.")
    assert "`cache/notes`" in await tasks.do(verb)
    assert [file.read_text() for file in home.glob("kept/*/cache/*")] == ["kept"]


async def test_nothing_is_discarded_if_it_cannot_be_kept(tasks, home):
    worktree = Path((await tasks.run("echo new >b.txt"))["worktree"])
    (home / "kept").write_text("in the way")
    with pytest.raises(AcpError, match="Nothing was discarded"):
        await tasks.do("discard")
    assert (worktree / "b.txt").exists()


async def test_a_later_prompt_gets_a_new_worktree_and_never_the_project(tasks, model, project):
    await tasks.run("echo new >b.txt")
    await tasks.do("apply")
    model.will(call("bash", command="cp b.txt c.txt"), "Done.")
    worktree = Path((await tasks.tell("Copy it"))["worktree"])
    assert ((worktree / "c.txt").exists(), (project / "c.txt").exists()) == (True, False)


async def test_a_task_whose_worktree_was_deleted_can_go_on(tasks, model):
    shutil.rmtree(worktree := Path((await tasks.run("echo new >b.txt"))["worktree"]))
    model.will(call("bash", command="touch c.txt"), "Done.")
    assert not (await tasks.tell("Again")).get("failed")
    assert (worktree / "c.txt").exists()


async def test_a_trusted_project_has_ignored_files_copied_and_is_set_up_once(
    tasks, home, model, project
):
    (project / "cache/deep").mkdir(parents=True)
    for name in ("db.local", "other.local", "cache/deep/-x y"):
        (project / name).write_text(name)
    tasks.set_up('copy = ["db.*", "cache", "none"]\nsetup = "cat db.local >>ran.local"', home)
    await tasks.run("cat ran.local; echo; ls *.local cache/deep")
    assert model.results()[0].split("\n")[:3] == ["db.local", "db.local", "ran.local"]
    assert "-x y" in model.results()[0]
    worktree = Path((await tasks.tell("More"))["worktree"])
    assert (worktree / "ran.local").read_text() == "db.local"
    assert await tasks.do("apply") == "Nothing to apply."


async def test_an_untrusted_project_copies_and_runs_nothing_and_says_so(tasks, project):
    (project / "db.local").touch()
    tasks.set_up('copy = ["db.local"]\nsetup = "touch ran.local"')
    assert list(Path((await tasks.run("true"))["worktree"]).glob("*.local")) == []
    assert "not trusted" in tasks.started["warning"]


async def test_a_failed_set_up_fails_the_turn_and_runs_again(tasks, home, model, tmp_path):
    tasks.set_up(f'copy = ["none"]\nsetup = "cat {tmp_path}/needed"', home)
    row = await tasks.run("true")
    assert row["failed"]
    assert "set-up command ended with status 1" in row["activity"]
    assert not model.requests
    (tmp_path / "needed").touch()
    assert not (await tasks.tell("Try again")).get("failed")
    assert "Work" in json.dumps(model.messages("user"))


async def test_the_origins_file_is_named_as_the_worktree_has_it(tasks, model, project):
    buffer = {"name": "a.txt", "mode": "text-mode", "file": str(project / "a.txt")}
    await tasks.run("true", _meta={"magent": {"buffer": buffer}})
    assert "file='a.txt'" in json.dumps(model.messages("user"))


async def test_a_folder_without_git_is_refused_and_leaves_no_session(client, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    with pytest.raises(AcpError, match="needs a git repository"):
        await client.call(
            "_magent/task/start", cwd=str(folder), prompt=[{"type": "text", "text": "x"}]
        )
    assert (await watch(client, recent=5)).rows == {}


async def test_an_ordinary_session_has_nothing_to_apply(tasks, client, project):
    tasks.id = await client.new_session(project)
    with pytest.raises(AcpError, match="no background task"):
        await tasks.do("apply")
