import os

import pytest

from magent.content.tools import Diff
from tests.support.driven_emacs import revision


async def edit(chat, path, old, new):
    return await chat.use(
        "edit_file", path=str(path), old_text=old, new_text=new, expected_revision=revision(path)
    )


async def test_an_edit_returns_the_new_revision_and_the_changed_stretch(chat, project):
    file = project / "a.txt"
    file.write_text("".join(f"line {n}\n" for n in range(100)))
    result = await edit(chat, file, "line 50", "changed")
    assert revision(file)[:8] in result.text
    old = "".join(f"line {n}\n" for n in range(47, 54))
    assert result.diffs == (Diff(str(file), old, old.replace("line 50", "changed")),)


async def test_a_write_makes_folders_and_refuses_a_stale_revision(chat, project):
    arguments = {"path": "a/$id.tsx", "expected_revision": "absent"}
    assert (await chat.use("write_file", content="one", **arguments)).error is None
    assert (await chat.use("write_file", content="two", **arguments)).error == "stale_revision"
    assert (project / "a/$id.tsx").read_text() == "one"


@pytest.mark.parametrize(("old", "error"), [("aa", "ambiguous"), ("AAA", "no_match")])
async def test_old_text_must_occur_exactly_once(chat, project, old, error):
    (project / "a").write_text("aaa")
    assert (await edit(chat, project / "a", old, "b")).error == error


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\nc\r\n", b"\xef\xbb\xbfx\r\ny\r\nz\r\nc\r\n"),
        (b"0\na\r\nb\r\nc\n", b"0\nx\r\ny\r\nz\r\nc\n"),
        (b"a\r\nb", b"x\r\ny\r\nz"),
    ],
)
async def test_line_endings_and_the_mark_survive(chat, project, before, after):
    (project / "a").write_bytes(before)
    await edit(chat, project / "a", "a\nb", "x\ny\nz")
    assert (project / "a").read_bytes() == after


async def test_a_latin_1_byte_is_kept_and_never_replaced(chat, project):
    file = project / "a.py"
    file.write_bytes(b"# se\xf1or\nx = 1\n")
    await edit(chat, file, "x = 1", "x = 2")
    refused = await chat.use(
        "write_file", path="a.py", content="# se\ufffdor\n", expected_revision=revision(file)
    )
    assert refused.error == "encoding"
    assert file.read_bytes() == b"# se\xf1or\nx = 2\n"


async def test_links_and_modes_survive(chat, project):
    script = project / "script"
    script.write_text("one")
    script.chmod(0o755)
    (project / "soft").symlink_to("script")
    await edit(chat, project / "soft", "one", "two")
    assert (project / "soft").is_symlink() and script.stat().st_mode & 0o777 == 0o755
    os.link(script, project / "hard")
    await edit(chat, project / "hard", "two", "three")
    assert script.read_text() == "three"


async def test_pipes_and_devices_are_refused_or_skipped(chat, project):
    os.mkfifo(project / "pipe")
    (project / "a").write_text("text")
    for path in ("pipe", "/dev/zero"):
        assert (await chat.use("read_file", path=path, source="disk")).error == "not_a_file"
    assert "]\n1:text" in (await chat.use("grep", pattern="text")).text
    assert (await chat.use("grep", pattern="text", path="pipe")).error == "not_a_file"
    assert (await chat.use("glob", pattern="*")).text == "a"


async def test_new_text_is_inserted_as_given(chat, project):
    (project / "a").write_text("OLD")
    await edit(chat, project / "a", "OLD", r"$$ $& \1 \& \g<0>")
    assert (project / "a").read_text() == r"$$ $& \1 \& \g<0>"


async def test_a_local_project_takes_no_tramp_name(chat):
    for path in ("/mock:host:/a", "/tmp/../mock:host:/a"):
        assert (await chat.use("read_file", path=path, source="disk")).error == "invalid_arguments"


@pytest.mark.parametrize("owner", ["ann@elsewhere.999999999:1", "unreadable"])
async def test_a_lock_that_may_be_alive_is_obeyed_and_named(chat, project, owner):
    (project / "a").write_text("old")
    (project / ".#a").symlink_to(owner)
    result = await edit(chat, project / "a", "old", "new")
    assert result.error == "buffer_conflict" and f"delete {project}/.#a" in result.text
