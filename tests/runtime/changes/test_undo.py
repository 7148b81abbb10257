import os

import pytest

from magent.ledger.saves import SaveLog
from tests.runtime.changes.helpers import WAIT, kept_files
from tests.support.chat import Chat
from tests.support.git import git
from tests.support.model import call
from tests.support.review import run, write
from tests.support.waiting import until


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode) for path in paths}


async def test_undo_and_redo_cover_tools_and_commands_and_never_touch_git(chat, model, repository):
    before = files(repository)
    command = "echo more >>a.txt; rm run.sh draft.txt; mkdir new; echo x >new/b.txt"
    await run(chat, write(repository / "a.txt", "two\n"), call("bash", command=command))
    after = files(repository)
    diff = (await chat.ask("/diff")).text
    assert "-one\n+two\n+more\n" in diff and "+++ b/new/b.txt" in diff and "-untracked" in diff
    await chat.ask("/undo")
    assert files(repository) == before
    await chat.ask("/redo")
    assert files(repository) == after
    await chat.ask("/undo")
    await chat.ask("Next.")
    assert [message["content"] for message in model.messages("user")] == ["Next."]
    assert "nothing to redo" in (await chat.ask("/redo")).text


async def test_turns_are_undone_newest_first_and_diff_spans_the_session(chat, repository):
    for text in ("two", "three"):
        await run(chat, call("bash", command=f"echo {text} >a.txt"))
    assert "-one\n+three\n" in (await chat.ask("/diff session")).text
    for command, text in [("/undo", "two"), ("/undo", "one"), ("/redo", "two"), ("/redo", "three")]:
        await chat.ask(command)
        assert (repository / "a.txt").read_text() == f"{text}\n"


async def test_a_file_that_the_user_changed_since_is_named_and_left(chat, repository):
    await run(chat, call("bash", command="echo agent | tee a.txt draft.txt"))
    (repository / "a.txt").write_text("mine\n")
    assert "Left `a.txt` alone" in (await chat.ask("/undo")).text
    assert (repository / "a.txt").read_text() == "mine\n"
    assert (repository / "draft.txt").read_text() == "untracked\n"


async def test_a_save_from_emacs_during_a_command_is_left(chat, model, repository):
    model.will(call("bash", command=WAIT))
    ticket = chat.submit("Test.")
    await until((repository / ".git/waiting").exists)
    (repository / "a.txt").write_text("mine\n")
    SaveLog(chat.runtime.store).wrote("emacs", str(repository / "a.txt"))
    (repository / ".git/go").touch()
    await ticket.outcome
    assert "Left `a.txt` alone" in (await chat.ask("/undo")).text
    assert (repository / "a.txt").read_text() == "mine\n"


async def test_what_another_session_may_have_done_is_marked_and_kept(chat, model, repository):
    model.will(call("bash", command=WAIT))
    ticket = chat.submit("Test.")
    await until((repository / ".git/waiting").exists)
    await run(Chat(chat.runtime, model, repository), call("bash", command="echo theirs >a.txt"))
    (repository / ".git/go").touch()
    await ticket.outcome
    said = (await chat.ask("/undo")).text
    assert "Restored `a.txt` (inferred" in said and kept_files(said) == {"a.txt": b"theirs\n"}


async def test_a_file_that_was_moved_in_and_edited_is_deleted_and_kept(chat, repository, tmp_path):
    (tmp_path / "only.py").write_text("x = 1\n")
    edit = lambda _: write(repository / "only.py", "x = 2\n")  # noqa: E731
    await run(chat, call("bash", command="mv ../only.py ."), edit, write(repository / "b", "b"))
    said = (await chat.ask("/undo")).text
    await chat.ask("Something else.")
    assert "- Deleted `b`\n- Deleted `only.py` (inferred" in said
    assert kept_files(said) == {"only.py": b"x = 2\n", "b": b"b"}
    assert str(chat.runtime.paths.state) in said


async def test_nothing_is_removed_that_cannot_be_kept(chat, repository):
    await run(chat, write(repository / "new", "text"))
    (chat.runtime.paths.state / "kept").symlink_to(os.devnull)
    assert "Left `new` alone" in (await chat.ask("/undo")).text
    assert (repository / "new").read_text() == "text"


@pytest.mark.parametrize(
    ("setting", "attributes", "text"),
    [
        ("filter.f.clean=tr a-z A-Z", "filter=f", b"lower\n"),
        ("core.autocrlf=input", "filter=f", b"a\r\nb\r\n"),
        ("core.autocrlf=false", "text eol=crlf", b"one\r\n"),
    ],
)
async def test_true_bytes_come_back_whatever_git_stores(
    chat, repository, setting, attributes, text
):
    git(repository, "config", *setting.split("="))
    (repository / ".gitattributes").write_text(f"*.x {attributes}\n")
    (repository / "a.x").write_bytes(text)
    os.utime(repository / "a.x", (0, 10**9))
    git(repository, "add", ".")
    await run(chat, call("bash", command="rm a.x"))
    await chat.ask("/undo")
    assert (repository / "a.x").read_bytes() == text


async def test_commands_keep_their_place_among_prompts(chat, model, repository):
    for name in ("first", "second"):
        await run(chat, call("bash", command=f"touch {name}"))
    model.will(call("bash", command="touch third"), "Done.", "A summary.", "Hello.")
    texts = ["/undo", "/undo", "/redo", "Third.", "/compact", "/model test/other", "Hello?"]
    tickets = [chat.submit(text) for text in texts]
    assert [(await ticket.outcome).status for ticket in tickets] == ["completed"] * len(texts)
    assert [(repository / name).exists() for name in ("first", "second", "third")] == [1, 0, 1]
    assert model.requests[-1]["model"] == "other" and "A summary." in str(model.messages())


async def test_without_git_edits_are_covered_and_commands_are_said_not_to_be(chat, model, tmp_path):
    folder = tmp_path / "plain"
    folder.mkdir()
    plain = Chat(chat.runtime, model, folder)
    await run(plain, write(folder / "a", "new"), call("bash", command="touch b"))
    assert "What commands did is unknown" in (await plain.ask("/undo")).text
    assert [path.name for path in folder.iterdir()] == ["b"]


async def test_diff_obeys_the_read_rules(chat, repository):
    await run(chat, call("bash", command="echo hunter2 >$(echo .)env"))
    said = (await chat.ask("/diff")).text
    assert ".env changed" in said and "hunter2" not in said


async def test_a_file_too_large_to_keep_is_named(chat, repository):
    await run(chat, call("bash", command="truncate -s 30M huge"))
    assert (
        "huge is a link, a repository, unreadable or over 20 MB" in (await chat.ask("/undo")).text
    )
