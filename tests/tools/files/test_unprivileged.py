"""Files that the operating system withholds, which it never does from root."""

import os
import re

import pytest

from tests.support.model import call
from tests.support.review import run, write

pytestmark = pytest.mark.skipif(os.geteuid() == 0, reason="root may read and write any file")


@pytest.fixture
def locked(project):
    (project / "closed").mkdir()
    (project / "fixed").mkdir()
    for name in ("open", "unreadable", "read-only", "closed/f", "fixed/f"):
        (project / name).write_text("needle\n")
    for name, mode in {"unreadable": 0, "read-only": 0o444, "closed": 0, "fixed": 0o555}.items():
        (project / name).chmod(mode)
    yield project
    for name in ("closed", "fixed"):
        (project / name).chmod(0o700)


@pytest.mark.parametrize("path", ["unreadable", "closed/f"])
async def test_a_read_names_the_file_and_the_cause(chat, locked, path):
    result = await chat.use("read_file", path=path, source="disk")
    assert result.text == f"{locked / path}: Permission denied"


async def test_searches_go_on_past_what_they_cannot_read(chat, locked):
    found = (await chat.use("grep", pattern="needle", path=".")).text
    assert re.search(r"\[open revision=\w+\]\n1:needle", found) and "could not be searched" in found
    assert "fixed/f" in (await chat.use("glob", pattern="**/*")).text


async def test_a_refused_write_names_its_file_and_leaves_nothing_to_undo(chat, locked):
    for name in ("read-only", "fixed/new"):
        await run(chat, write(locked / name, "x"))
        assert chat.model.messages("tool")[-1]["content"].count(str(locked / name)) == 1
        assert (await chat.ask("/diff")).text == "No changes."


async def test_a_writable_file_in_a_read_only_folder_is_written(chat, locked):
    await run(chat, write(locked / "fixed/f", "x"))
    assert (locked / "fixed/f").read_text() == "x"


async def test_one_unreadable_file_does_not_turn_undo_off(chat, locked):
    await run(chat, call("bash", command="rm -f open read-only; echo x >new; chmod 444 new"))
    await chat.ask("/undo")
    assert (locked / "open").exists() and not (locked / "new").exists()
    assert (locked / "read-only").stat().st_mode & 0o777 == 0o444
