"""home-0.1.0 is a home folder as release 0.1.0 left it, for a project at /the-project."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from magent.config.paths import find_paths
from magent.permissions.storage import project_id
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.cli import magent
from tests.support.review import Reviewer

WAS_AT = "/the-project"


@pytest.fixture
def session_id(home, project):
    """Moves that home and its project here."""
    shutil.copytree(Path(__file__).with_name("home-0.1.0"), home, dirs_exist_ok=True)
    (home / "projects" / project_id(WAS_AT)).rename(home / "projects" / project_id(str(project)))
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE threads SET directory = ?", (str(project),))
        for table, column in {"threads": "header", "notes": "value", "items": "item"}.items():
            moved = f"CAST(replace({column}, ?, ?) AS BLOB)"
            ledger.execute(f"UPDATE {table} SET {column} = {moved}", (WAS_AT, str(project)))
    (project / ".magent").mkdir()
    (project / ".magent/config.toml").write_text('[permissions]\nbash = { "true" = "allow" }\n')
    (project / "a.txt").write_text("two\n")
    (project / "made.txt").write_text("made\n")
    return next((home / "sessions").iterdir()).name


@pytest.fixture
async def chat(session_id, home, model, project):
    async with open_runtime(find_paths(home)) as runtime:
        await (reopened := Chat(runtime, model, project)).reopen(session_id)
        yield reopened


async def test_the_conversation_and_its_child_go_on(chat, model):
    await chat.ask("And now?")
    sent = model.bodies[-1].decode()
    assert all(text in sent for text in ("Change a.txt.", "The child's answer.", "I tidied up."))
    assert "A prompt that failed." not in sent
    assert '"completed"' in (await chat.use("list_agents")).text


async def test_its_turns_can_be_shown_undone_and_redone(chat, project):
    def files():
        return {path.name: path.read_text() for path in project.glob("*.txt")}

    assert "-one\n+two\n" in (await chat.ask("/diff session")).text
    for _ in range(3):
        await chat.ask("/undo")
    assert files() == {"a.txt": "one\n", "draft.txt": "untracked\n"}
    for _ in range(3):
        await chat.ask("/redo")
    assert files() == {"a.txt": "two\n", "made.txt": "made\n"}


async def test_its_changes_await_review(chat, project):
    review = Reviewer(chat.runtime, chat.session.id)
    assert (await review.lines())["a.txt"] == ["-one", "+two"]
    await review.decide_all("reject")
    assert {path.name for path in project.glob("*.txt")} == {"a.txt", "draft.txt"}
    assert (project / "a.txt").read_text() == "one\n"


async def test_its_grants_and_trust_hold(chat):
    assert "trusted as it is" in (await chat.ask("/trust")).text
    for command in ("true", "git diff --stat"):
        await chat.use("bash", command=command)
    await chat.use("write_file", path="new", content="", expected_revision="absent")
    assert not chat.approvals


def test_its_sessions_and_audit_log_are_listed(session_id, project):
    assert session_id in magent("sessions", cwd=project).stdout
    assert "project-trusted" in magent("audit", "--days", "99999").stdout
