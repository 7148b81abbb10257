"""Undo never destroys what it cannot bring back, and never claims more than it did."""

import os
import subprocess

import pytest
import trio

from magent.config.errors import MagentError
from magent.ledger.archive import fork
from magent.workspace.local import LocalWorkspace
from magent.workspace.undo.recorder import Recorder
from tests.runtime.changes.helpers import kept_files, tree
from tests.support.chat import Chat
from tests.support.model import call
from tests.support.review import run, write
from tests.support.waiting import until

GIT = "git -c user.name=t -c user.email=t@example.org"
COMMIT = f"git add -A; {GIT} commit -qm More"
MIXED = r"printf 'a\r\nb\n' >a.txt"
CONFLICT = (
    f"git checkout -qb other; echo x >a.txt; {COMMIT}; git checkout -q -; echo y >a.txt; {COMMIT};"
    f"! {GIT} merge -q other"
)


@pytest.fixture
def prepare(repository):
    """Run the user's own command, some time ago."""

    def earlier(command):
        age = "find . -name .git -prune -o -exec touch -h -t 202001010000 {} +"
        script = f"set -e; {command or ':'}; {age}; git status -s"
        subprocess.run(["bash", "-c", script], cwd=repository, check=True, capture_output=True)

    return earlier


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        ("", "mv a.txt b.txt; mv draft.txt run.sh"),
        ("mkdir -p d/e; echo x >d/e/f", "mv d moved"),
        ("", "rm a.txt; mkdir -p a.txt/b; echo x >a.txt/b/c"),
        ("mkdir d; echo x >d/f", "rm -r d; echo y >d"),
        ("chmod 600 a.txt draft.txt", "rm a.txt draft.txt"),
        ("mkdir -m 700 d; echo x >d/f", "rm -r d"),
        ("chmod 600 a.txt", "rm a.txt; echo x >a.txt; chmod 644 run.sh; chmod +x draft.txt"),
        ("touch empty", "rm empty; mkdir -p new/deep; touch new/deep/empty"),
        ("mkdir out", "echo x >out/f"),
        ("mkdir -p d/e; echo x | tee d/e/f d/ignored", "echo y | tee d/e/f d/g .gitignore.bak"),
        ("rm a.txt; mkdir a.txt; echo x >a.txt/f", "rm a.txt/f"),
        ("echo staged >a.txt; git add a.txt; echo later >a.txt", "git checkout -q HEAD a.txt"),
        ("git add -N draft.txt", "echo x >draft.txt"),
        (CONFLICT, "git merge --abort"),
        ("echo mine >a.txt", f"{GIT} stash -qu"),
        ("echo mine >a.txt", "git reset -q --hard; git clean -qfd"),
        ("git update-index --assume-unchanged a.txt; echo won >a.txt", "echo x >a.txt"),
        ("git update-index --skip-worktree a.txt; echo won >a.txt", "echo x >a.txt"),
        (
            f"mkdir d e; echo x | tee d/f e/f; {COMMIT}; git sparse-checkout set --sparse-index d",
            "echo y >d/f",
        ),
        (f"git config core.autocrlf true; printf 'a\\r\\n' >a.txt; {COMMIT}", "echo x >>a.txt"),
        (f"git config core.autocrlf input; {MIXED}; {COMMIT}", "echo x >a.txt"),
        (f"echo '* text=auto' >.gitattributes; {MIXED}; {COMMIT}", "rm a.txt"),
        (f"rm -rf .git; git init -q --object-format=sha256; {COMMIT}", "rm a.txt"),
        ("echo x | tee ./-n ':(top)a' '*' $'a\\nb' 'é \"q\"'", "rm ./-n :* ./\\* a?b é*"),
    ],
)
async def test_undo_and_redo_are_exact(chat, project, prepare, setup, command):
    prepare(setup)
    before = tree(project)
    await run(chat, call("bash", command=command))
    after = tree(project)
    assert after != before
    said = (await chat.ask("/undo")).text
    assert tree(project) == before, said
    said = (await chat.ask("/redo")).text
    assert tree(project) == after, said


@pytest.mark.parametrize(
    ("setup", "command", "survivor"),
    [
        ("echo precious >ignored", "rm .gitignore", "ignored"),
        ("echo precious >ignored", ": >.gitignore; touch ignored", "ignored"),
        ("mkdir ignored; echo precious >ignored/f", ": >.gitignore; touch ignored/f", "ignored/f"),
        ("mkdir v; echo '*' >v/.gitignore; echo precious >v/f", "rm v/.giti*; touch v/f", "v/f"),
        ("mkdir d; touch d/f; echo precious >d/ignored", "rm .giti*; touch d/*", "d/ignored"),
        ("git init -q sub; echo precious >sub/f", "rm -rf sub/.git; touch sub/f", "sub/f"),
        ("echo precious >ignored", "mv ignored data", "data"),
        ("echo precious >../o; touch -t 2001010000 ../o", "mv ../o a.txt", "a.txt"),
        ("echo precious >f", "mv f g; ln -s g f", "f"),
        ("mkdir d; echo precious >d/f", "cp -r d e; rm -r d; ln -s e d", "d/f"),
    ],
)
async def test_the_only_copy_of_a_file_survives(chat, project, prepare, setup, command, survivor):
    prepare(setup)
    await run(chat, call("bash", command=command))
    said = (await chat.ask("/undo")).text
    assert tree(project).get(survivor, [None])[0] == b"precious\n" or (
        b"precious\n" in kept_files(said).values()
    )
    await run(chat, call("bash", command="touch next"))
    assert "Deleted `next`" in (await chat.ask("/undo")).text


async def test_a_renamed_file_is_kept_if_its_old_name_is_taken(chat, repository):
    await run(chat, call("bash", command="mv draft.txt final.txt"))
    (repository / "draft.txt").write_text("a new draft\n")
    assert kept_files((await chat.ask("/undo")).text) == {"final.txt": b"untracked\n"}
    assert (repository / "draft.txt").read_text() == "a new draft\n"


async def test_a_file_that_is_older_than_the_turn_is_left(chat, project, prepare):
    prepare("echo precious >ignored")
    await run(chat, call("bash", command="mv ignored data"))
    assert "Left `data` alone" in (await chat.ask("/undo")).text
    assert (project / "data").read_text() == "precious\n"


@pytest.mark.parametrize("setup", ["git worktree add -q place", "mkdir -p place/.magent"])
async def test_a_linked_worktree_or_a_folder_of_a_repository_is_covered(
    runtime, model, project, prepare, setup
):
    prepare(f"{setup}; echo one >place/a.txt; git -C place add a.txt")
    chat = Chat(runtime, model, project / "place")
    await run(chat, call("bash", command="echo two | tee a.txt ignored"))
    assert "ignored" not in (await chat.ask("/diff")).text
    await chat.ask("/undo")
    assert (project / "place/a.txt").read_text() == "one\n"


async def test_a_submodule_is_left_and_said_to_be(chat, project, prepare):
    prepare(f"git init -q sub; (cd sub; echo x >f; {COMMIT}); {COMMIT}")
    await run(chat, call("bash", command=f"echo two | tee a.txt sub/f; cd sub; {COMMIT}"))
    assert "nested repositories" in (await chat.ask("/undo")).text
    assert [(project / name).read_text() for name in ("a.txt", "sub/f")] == ["one\n", "two\n"]


async def test_changes_that_cancel_out_are_no_changes(chat, repository):
    back = write(repository / "a.txt", "two\n")
    scratch = write(repository / "scratch.py", "pass\n")
    tidy = call("bash", command="rm scratch.py; git checkout -q a.txt")
    await run(chat, call("bash", command="true"), back, scratch, tidy)
    assert (await chat.ask("/diff")).text == "No changes."


async def test_a_script_keeps_its_mode_and_takes_its_folder_with_it(chat, repository):
    before = tree(repository)
    await run(chat, write(repository / "bin/x", "true\n"), call("bash", command="chmod 750 bin/x"))
    after = tree(repository)
    await chat.ask("/undo")
    assert tree(repository) == before
    await chat.ask("/redo")
    assert tree(repository) == after


def edit_while_it_asks(chat, path, title):
    """As another editor would, with no word to Magent."""

    async def approve(approval):
        if title in str(approval):
            await trio.sleep(0.1)
            path.write_text("mine\n")
            await trio.sleep(0.1)
        return "once"

    chat.approve = approve


async def test_an_edit_by_the_user_before_the_agents_is_what_comes_back(
    chat, repository, configure
):
    configure('permissions.bash = "ask"')
    path = repository / "a.txt"
    path.write_text("mine\n")
    edit = write(path, "two\n")
    path.write_text("one\n")
    edit_while_it_asks(chat, path, "cat /dev/null")
    await run(chat, call("bash", command="sleep 0"), call("bash", command="cat /dev/null"), edit)
    await chat.ask("/undo")
    assert path.read_text() == "mine\n"


async def test_an_edit_by_the_user_between_a_write_and_a_command_is_left(chat, repository):
    path = repository / "a.txt"
    edit_while_it_asks(chat, path, "echo more")
    await run(chat, write(path, "two\n"), call("bash", command="echo more >>a.txt"))
    assert "Left `a.txt` alone" in (await chat.ask("/undo")).text
    assert path.read_text() == "mine\nmore\n"


async def test_a_write_that_is_cancelled_as_it_lands_can_be_undone(chat, project, monkeypatch):
    async def write_slowly(self, path, data, replaces):
        await self._replace(path, data, replaces)
        await trio.sleep_forever()

    monkeypatch.setattr(LocalWorkspace, "write", write_slowly)
    chat.model.will(write(project / "new", "text"))
    ticket = chat.submit("Write.")
    await until((project / "new").exists)
    chat.session.abort()
    await ticket.outcome
    assert "cut off" in (await chat.ask("/diff")).text
    await chat.ask("/undo")
    assert not (project / "new").exists()


async def test_nothing_is_written_if_its_earlier_text_cannot_be_kept(chat, repository):
    folder = chat.runtime.paths.session_folder(chat.session.id)
    folder.mkdir(parents=True)
    (folder / "undo").symlink_to(os.devnull)
    await run(chat, write(repository / "a.txt", "two\n"))
    assert (repository / "a.txt").read_text() == "one\n"


@pytest.mark.parametrize("setup", ["", "echo .env >.gitignore"])
async def test_diff_does_not_show_a_secret_under_a_new_name(chat, prepare, setup):
    prepare(f"echo hunter2 >.env; {setup or ':'}")
    await run(chat, call("bash", command="mv $(echo .)env settings"))
    said = (await chat.ask("/diff")).text
    assert "settings" in said and "hunter2" not in said


async def test_diff_names_what_has_no_lines(chat, repository):
    await run(chat, call("bash", command="touch empty; chmod 700 a.txt"))
    said = (await chat.ask("/diff")).text
    assert "empty, an empty file, was created" in said and "to 700" in said


async def test_a_fork_says_that_it_cannot_restore_the_first_sessions_files(chat, project):
    await run(chat, write(project / "new", "text"))
    await chat.reopen(fork(chat.runtime.store, chat.runtime.paths, chat.session.id).id)
    assert "before the fork" in (await chat.ask("/undo")).text


async def test_a_cancelled_checkpoint_does_not_spoil_the_next(chat, repository):
    folder = chat.runtime.paths.state / "undo/checkpoints"
    chat.model.will(call("bash", command="sleep 60"))
    ticket = chat.submit("Wait.")
    await until(folder.exists)
    chat.session.abort()
    await ticket.outcome
    await run(chat, call("bash", command="rm draft.txt"))
    await chat.ask("/undo")
    assert (repository / "draft.txt").read_text() == "untracked\n"


async def test_a_child_that_outlives_its_turn_does_not_reopen_the_record(
    chat, repository, monkeypatch
):
    ended, end = [], Recorder.end
    monkeypatch.setattr(Recorder, "end", lambda self: ended.append(self) or end(self))
    chat.answer = None
    chat.model.will(call("bash", command="make"))
    ticket = chat.submit("Wait.")
    await until(lambda: chat.approvals)
    chat.session.abort()
    await ticket.outcome
    async with ended[0].command():
        pass
    assert "unknown" not in (await chat.ask("/undo")).text


async def test_a_full_disk_as_the_record_is_finished_loses_nothing(chat, monkeypatch):
    save, finished = chat.runtime.store.save, []

    def refuse_the_record_once(header, changes, commit):
        if not finished and any(b'/new"' in note for note in changes.notes.values()):
            finished.append(True)
            raise MagentError("database or disk is full", "ledger")
        save(header, changes, commit)

    monkeypatch.setattr(chat.runtime.store, "save", refuse_the_record_once)
    await run(chat, call("bash", command="echo x >new"))
    assert finished and "Deleted `new`" in (await chat.ask("/undo")).text


async def test_after_a_kill_edits_are_undone_and_commands_said_to_be_unknown(
    daemon, model, project
):
    model.will(write(project / "new", "x"), call("bash", command="touch made; sleep 60"))
    async with daemon.connect() as client:
        session = await client.new_session(project)
        await client.begin_prompt(session, "Go.")
        await until((project / "made").exists)
        daemon.kill()
    async with daemon.connect() as client:
        await client.call("session/resume", sessionId=session, cwd=str(project))
        await client.prompt(session, "/undo")
    assert "What commands did is unknown" in client.said(session)
    assert list(tree(project)) == ["made"]
