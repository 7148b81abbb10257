import json
import subprocess
from pathlib import Path

import pytest

from magent.config.scope import Scope
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.workspace.revisions import revision_of
from tests.support.family import cast, report, results_of, spawn
from tests.support.model import Reply, call
from tests.support.waiting import until

WAIT = call("wait_agent")
TEXT = "".join(f"line {n}\n" for n in range(20))


def sh(folder, command):
    return subprocess.check_output(command, shell=True, cwd=folder, text=True)


def run(command):
    return [call("bash", command=command)]


def edit(old, new, path="a.txt"):
    change = {"old_text": f"{old}\n", "new_text": f"{new}\n"}
    return [call("edit_file", path=path, expected_revision=revision_of(TEXT.encode()), **change)]


def apply(number):
    return call("close_agent", job_id=f"job-{number}", apply=True)


def leftovers(project):
    return sh(project, "git worktree list | sed 1d; git for-each-ref refs/magent")


@pytest.fixture(autouse=True)
def committed(project):
    (project / "a.txt").write_text(TEXT)
    sh(project, "git add .; git -c user.name=t -c user.email=t@example.org commit -qm start")


async def test_two_children_edit_one_file_and_both_diffs_come_back(chat, model, project):
    root = [spawn("a", "b", worktree=True), WAIT, "Ready.", apply(1), apply(2)]
    cast(model, root=root, a=edit("line 5", "five"), b=edit("line 7", "seven"))
    await chat.ask("root")
    a, b = (job["diff"] for job in report(model)["jobs"])
    assert "+five" in a and "+seven" not in a and "+seven" in b
    assert (project / "a.txt").read_text() == TEXT and not chat.approvals
    await chat.ask("Apply both.")
    assert report(model) == {"status": "closed", "applied": ["a.txt"]}
    expected = TEXT.replace("line 5", "five").replace("line 7", "seven")
    assert (project / "a.txt").read_text() == expected
    assert sh(project, "git status --porcelain") == " M a.txt\n" and not leftovers(project)


async def test_a_conflict_changes_nothing_and_keeps_the_work(chat, model, project):
    root = [spawn("a", "b", worktree=True), WAIT, apply(1), apply(2)]
    b = [*edit("line 5", "cinq"), *run("touch new")]
    cast(model, root=[*root, call("close_agent", job_id="job-2")], a=edit("line 5", "five"), b=b)
    await chat.ask("root")
    assert results_of(model, "root")[-2].startswith("Error (conflict)")
    assert (project / "a.txt").read_text() == TEXT.replace("line 5", "five")
    assert not (project / "new").exists()
    assert "cinq" in Path(report(model)["unmerged_work_kept_in"], "a.txt").read_text()


async def test_a_child_starts_from_uncommitted_work_and_any_change_applies(chat, model, project):
    sh(project, "echo staged >s; git add s; echo loose >'u v'; echo dirty >>a.txt")
    changes = (
        r"cat s 'u v'; tail -1 a.txt; rm 'u v'; chmod +x s; ln -s s link; printf '\0\377' >bïn;"
        "git add bïn; git -c user.name=t -c user.email=t@example.org commit -qm mine"
    )
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=run(changes))
    await chat.ask("root")
    assert results_of(model, "a")[0].startswith("staged\nloose\ndirty\n")
    assert sh(project, "ls; test -x s; readlink link").split() == ["a.txt", "bïn", "link", "s", "s"]
    assert (project / "bïn").read_bytes() == b"\0\377"
    assert sh(project, "git diff --cached --name-only; git log --format=%s") == "s\nstart\n"


async def test_an_untouched_worktree_goes_and_a_follow_up_gets_a_new_one(chat, model, project):
    send = call("send_agent_message", job_id="job-1", message="Now edit.")
    root = [spawn("a", worktree=True), WAIT, "Ok.", send, WAIT]
    cast(model, root=root, a=["Nothing to do.", *edit("line 5", "five")])
    await chat.ask("root")
    assert report(model)["jobs"][0]["diff"] == "" and not leftovers(project)
    await chat.ask()
    assert "+five" in report(model)["jobs"][0]["diff"] and (project / "a.txt").read_text() == TEXT


async def test_work_survives_an_abort_and_a_close(chat, model, project):
    close = call("close_agent", job_id="job-1")
    a = [*edit("line 5", "five"), Reply(hang=True)]
    cast(model, root=[spawn("a", worktree=True), WAIT, close, apply(1)], a=a)
    ticket = chat.submit("root")
    await until(lambda: "five" in json.dumps(model.requests))
    chat.session.abort()
    await ticket.outcome
    await chat.ask()
    assert "unmerged_work_kept_in" in report(model, index=-2)
    assert "five" in (project / "a.txt").read_text() and not leftovers(project)


async def test_a_repository_made_inside_is_kept(chat, model, project):
    commit = "git -C inner -c user.name=t -c user.email=t@example.org commit --allow-empty -m x"
    a = run(f"git init -q inner; {commit}")
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=a)
    await chat.ask("root")
    assert Path(report(model)["unmerged_work_kept_in"], "inner/.git").exists()


async def test_the_real_project_is_outside_for_the_child(chat, model, project):
    a = edit("line 5", "five", f"{project}/a.txt")
    cast(model, root=[spawn("a", worktree=True), WAIT], a=a)
    chat.answer = "reject"
    await chat.ask("root")
    assert "outside the project" in chat.approvals[0].detail


async def test_applying_obeys_the_parents_rules(chat, model, project, configure):
    configure('permissions.write = "ask"')
    root = [spawn("a", worktree=True), WAIT, "Ok.", apply(1), "No.", apply(1)]
    cast(model, root=root, a=[*edit("line 5", "five"), *run("echo fresh >new")])
    await chat.ask("root")
    await chat.ask(options=Options(agent="plan"))
    assert results_of(model, "root")[-1].startswith("Error (denied)")
    chat.answer = "reject"
    await chat.ask()
    assert "+five" in chat.approvals[-1].detail and "+fresh" in chat.approvals[-1].detail
    assert not sh(project, "git status --porcelain")


async def test_unsaved_changes_in_emacs_block_applying(chat, model, project):
    cast(model, root=[spawn("a", worktree=True), WAIT, "Ok.", apply(1)], a=edit("line 5", "five"))
    await chat.ask("root")
    (project / ".#a.txt").symlink_to("someone@elsewhere.1")
    await chat.ask()
    assert "buffer_conflict" in results_of(model, "root")[-1]
    assert (project / "a.txt").read_text() == TEXT


async def test_the_diff_withholds_what_may_not_be_read(chat, model):
    cast(model, root=[spawn("a", worktree=True), WAIT], a=run("echo KEY=$((6*7)) >.env"))
    await chat.ask("root")
    (job,) = report(model)["jobs"]
    assert job["changed_but_not_shown"] == 1 and job["diff"] == ""


async def test_a_project_below_the_top_of_a_repository_with_no_commit(chat, model, tmp_path):
    sh(tmp_path, "git init -q fresh; mkdir fresh/inner; echo 1 >fresh/inner/one")
    scope = Scope(str(tmp_path / "fresh/inner"), True)
    chat.session = chat.runtime.new_session(scope, chat, Origin())
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=run("cp one two"))
    await chat.ask("root")
    assert (tmp_path / "fresh/inner/two").read_text() == "1\n"


async def test_without_git_the_spawn_says_so(chat, project):
    sh(project, "rm -rf .git")
    result = await chat.use("spawn_agent", agent="general", prompt="a", worktree=True)
    assert "needs a git repository" in result.text
    assert json.loads((await chat.use("list_agents")).text)["jobs"] == []


async def test_undo_takes_back_what_was_applied(chat, model, project):
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=edit("line 5", "five"))
    await chat.ask("root")
    assert "five" in (project / "a.txt").read_text()
    await chat.ask("/undo")
    assert (project / "a.txt").read_text() == TEXT


async def test_a_merge_changes_nothing_but_its_diff(chat, model, project):
    sh(project, r"printf 'a\nb\n' >unix; printf 'a\r\nb\r\n' >dos; chmod 600 unix; ln dos twin")
    sh(project, "echo '* text eol=crlf' >.gitattributes; git add . 2>&1")
    changes = r"printf 'c\n' >>unix; printf 'c\r\n' >>dos"
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=run(changes))
    await chat.ask("root")
    assert (project / "unix").read_bytes() == b"a\nb\nc\n"
    assert (project / "twin").read_bytes() == b"a\r\nb\r\nc\r\n"
    assert (project / "unix").stat().st_mode & 0o777 == 0o600
    await chat.ask("/undo")
    assert (project / "unix").read_bytes() == b"a\nb\n"


async def test_a_file_and_a_folder_can_change_places(chat, model, project):
    sh(project, "mkdir d; echo x >d/f")
    changes = "rm -r d a.txt; echo y >d; mkdir a.txt; echo z >a.txt/f"
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=run(changes))
    await chat.ask("root")
    assert sh(project, "cat d a.txt/f") == "y\nz\n"


async def test_no_untracked_file_enters_the_repository(chat, model, project):
    (project / ".env").write_text("KEY=made-up\n")
    everything = "git cat-file --batch-all-objects --batch-check; git for-each-ref"
    before = sh(project, everything)
    cast(model, root=[spawn("a", worktree=True), WAIT], a=edit("line 5", "five"))
    await chat.ask("root")
    assert "+five" in report(model)["jobs"][0]["diff"] and sh(project, everything) == before


async def test_a_worktree_whose_base_is_a_ref_in_the_repository_applies(chat, model, project):
    cast(model, root=[spawn("a", worktree=True), WAIT, "Ok.", apply(1)])
    await chat.ask("root")
    (child,) = chat.runtime.store.children(chat.session.id)
    place = f"magent/worktrees/{child.id}"
    sh(project, f"git update-ref refs/{place} HEAD; git worktree add -q --detach .git/{place}")
    (project / ".git" / place / "a.txt").write_text("changed\n")
    await chat.ask()
    assert (project / "a.txt").read_text() == "changed\n" and not leftovers(project)


async def test_a_childs_commit_cannot_hold_the_users_untracked_secrets(chat, model, project):
    (project / ".env").write_text("KEY=MadeUp\n")
    (project / "notes").write_text("untracked\n")
    commit = "git add -A; git -c user.name=t -c user.email=t@example.org commit -qm work"
    cast(model, root=[spawn("a", worktree=True), WAIT], a=run(f"echo more >>notes; {commit}"))
    await chat.ask("root")
    history = sh(project, "git log --all -p")
    assert "+untracked" in history and "MadeUp" not in history


async def test_a_renamed_file_and_its_folder_keep_their_modes(chat, model, project):
    sh(project, "mkdir -m 700 d; cp a.txt d/x; chmod 600 d/x")
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=run("mv d/x d/y; echo >>d/y"))
    await chat.ask("root")
    assert [(project / name).stat().st_mode & 0o777 for name in ("d", "d/y")] == [0o700, 0o600]


async def test_what_the_repositorys_settings_ignore_is_not_merged(chat, model, project):
    sh(project, 'echo built >../ignored; git config core.excludesFile "$PWD/../ignored"')
    cast(model, root=[spawn("a", worktree=True), WAIT, apply(1)], a=run("touch built new"))
    await chat.ask("root")
    assert report(model)["applied"] == ["new"]


async def test_applying_asks_only_about_what_undo_cannot_take_back(chat, model, project):
    root = [spawn("a", "b", worktree=True), WAIT, "Ready.", apply(1), "Ok.", apply(2)]
    cast(model, root=root, a=run("rm link"), b=run("rm a.txt"))
    sh(project, "ln -s a.txt link")
    await chat.ask("root")
    chat.approvals.clear()
    await chat.ask()
    assert not (project / "link").is_symlink() and "undo does not" in chat.approvals.pop().detail
    await chat.ask()
    assert not (project / "a.txt").exists() and not chat.approvals
    await chat.ask("/undo")
    assert (project / "a.txt").read_text() == TEXT
