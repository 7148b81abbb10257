"""The ways to say where an edit goes, and edits from an older revision or to several files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from magent.config.errors import MagentError
from magent.tools.files.edits.lineage import Step, moved, shifts_of
from magent.tools.files.edits.places import Edit, locate, replaced
from magent.workspace.revisions import revision_of

TEXT = "one\ntwo\nthree\nfour\n"
FIRST = revision_of(TEXT.encode())[:8]


@pytest.fixture
def file(project):
    for name in "abc":
        (project / name).write_text(TEXT)
    return project / "a"


async def edit(chat, *edits, revision=FIRST, **more):
    return await chat.use("edit_file", path="a", expected_revision=revision, edits=edits, **more)


def other(path, old="one"):
    return {"path": path, "expected_revision": FIRST, "edits": [{"old_text": old, "new_text": "1"}]}


@pytest.mark.parametrize(
    ("before", "place", "text", "after"),
    [
        (b"a\nb\nc\n", {"lines": "2"}, "X", b"a\nX\nc\n"),
        (b"a\nb\nc\n", {"lines": "2-3"}, "X\n", b"a\nX\n"),
        (b"a\nb\nc\n", {"lines": 1}, "", b"b\nc\n"),
        (b"a\nb", {"lines": "2"}, "X\n", b"a\nX"),
        (b"a\nb", {"after_line": -1}, "X", b"a\nb\nX"),
        (b"a\nb\n", {"after_line": 2}, "\nX", b"a\nb\n\nX\n"),
        (b"", {"after_line": -1}, "X", b"X\n"),
        (b"\xef\xbb\xbfa\r\n", {"after_line": 0}, "X\nY", b"\xef\xbb\xbfX\r\nY\r\na\r\n"),
        (b"\xef\xbb\xbfa\r\nb\r\n", {"lines": "1"}, "X", b"\xef\xbb\xbfX\r\nb\r\n"),
        (b"\xe9\na\n", {"lines": "2"}, "X", b"\xe9\nX\n"),
        (b"a b\nc\n", {"after": "a"}, "X", b"a b\nX\nc\n"),
        (b"a b\nc\n", {"after": "b\n"}, "X", b"a b\nX\nc\n"),
        (b"c\na b\n", {"before": "b"}, "X", b"c\nX\na b\n"),
        (b"] [a\nb] c]\n", {"old_text": "[", "through": "]"}, "X", b"] X c]\n"),
    ],
)
def test_each_kind_of_place_puts_the_text_where_it_says(before, place, text, after):
    assert replaced(before, locate(before, [Edit(new_text=text, **place)], False)) == after


@pytest.mark.parametrize(
    "place",
    [
        {"lines": "0"},
        {"lines": "4-5"},
        {"lines": "3-2"},
        {"lines": "two"},
        {"after_line": 5},
        {"after_line": -2},
        {"old_text": ""},
        {"through": "two"},
        {"lines": "1", "old_text": "one"},
    ],
)
async def test_a_bad_place_changes_nothing(chat, file, place):
    assert (await edit(chat, {"new_text": "x", **place})).error == "invalid_arguments"
    assert file.read_text() == TEXT


async def test_insertions_at_one_place_keep_their_order_and_show_their_neighbours(chat, file):
    first = await edit(chat, {"after_line": 1, "new_text": "z"}, {"after_line": 1, "new_text": "a"})
    assert first.text.endswith(" lines=2,3")  # there is only one numbering to go by yet
    result = await edit(chat, {"lines": "3", "new_text": "3\n3"})
    assert file.read_text() == "one\nz\na\ntwo\n3\n3\nfour\n"
    assert result.text.endswith("\n4\ttwo\n[5-6 new]\n7\tfour")


async def test_an_older_revision_serves_only_for_edits_after_the_sessions_own(chat, file):
    await edit(chat, {"lines": "2", "new_text": "2"})
    assert not (await edit(chat, {"old_text": "four", "new_text": "4"})).error
    refused = [
        await edit(chat, {"lines": "1-2", "new_text": "x"}),
        await edit(chat, {"lines": "1", "new_text": "x"}, revision=FIRST[:7]),
        await chat.use("write_file", path="a", content="x", expected_revision=FIRST),
    ]
    file.write_text(theirs := f"theirs\n{file.read_text()}")
    refused.append(await edit(chat, {"old_text": "one", "new_text": "x"}))
    assert [result.error for result in refused] == ["stale_revision"] * 4
    assert file.read_text() == theirs


@given(st.data(), st.text("x\n", max_size=4), st.integers(1, 6))
def test_a_line_is_followed_through_any_edit_or_refused(data, text, line):
    old = b"a1\nb2\nc3\nd4\ne5\nf6\n"
    start = data.draw(st.integers(0, len(old)))
    change = [(start, data.draw(st.integers(start, len(old))), text.encode())]
    try:
        first, _ = moved([Step("", "", shifts_of(old, change))], line, line)
    except MagentError:
        assert change[0][0] < line * 3 and change[0][1] >= (line - 1) * 3
    else:
        assert replaced(old, change).split(b"\n")[first - 1] == old.split(b"\n")[line - 1]


async def test_several_files_change_together_or_not_at_all(chat, file, project):
    first = {"lines": "1", "new_text": "1"}
    missed = await edit(chat, first, more_files=[other("b"), other("c", "absent")])
    assert missed.error == "no_match" and f"{project}/c" in missed.text
    assert (await edit(chat, first, more_files=[other("./a")])).error == "invalid_arguments"
    assert {(project / name).read_text() for name in "abc"} == {TEXT}
    result = await edit(chat, first, more_files=[other("b"), other("c")])
    assert {(project / name).read_text() for name in "abc"} == {TEXT.replace("one", "1")}
    assert result.text.count("Saved") == len(result.diffs) == 3


async def test_a_failed_write_takes_back_the_earlier_ones(chat, file, project, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: not str(path).endswith("/b"))  # for root
    result = await edit(chat, {"lines": "1", "new_text": "1"}, more_files=[other("b")])
    assert result.error == "read_only" and file.read_text() == TEXT


async def test_the_rules_and_hooks_see_every_file(chat, file, project, configure):
    configure(
        'permissions.edit = { "b" = "deny", "c" = "ask" }\n'
        'hooks.before_tool = [{ command = "false", files = ["d"] }]'
    )
    (project / "link").symlink_to("b")
    (project / "d").write_text(TEXT)
    chat.answer, first = "reject", {"lines": "1", "new_text": "1"}
    errors = [(await edit(chat, first, more_files=[other(n)])).error for n in ("link", "c", "d")]
    assert errors == ["denied", "rejected", "vetoed"]
    assert {(project / name).read_text() for name in "abcd"} == {TEXT}


@pytest.mark.parametrize(
    ("held", "typed", "spelled"),
    [("a\u00a0b", "a b", r"a\u00a0b"), ("cafe\u0301", "caf\u00e9", r"cafe\u0301")],
)
async def test_an_invisible_difference_is_spelled_out(chat, project, held, typed, spelled):
    (project / "a").write_text(text := f"x\n{held}\n")
    (project / held).mkdir()
    (project / held / "f").touch()
    change = {"old_text": typed, "new_text": ""}
    missed = await edit(chat, change, revision=revision_of(text.encode()))
    assert "line 2 differs only invisibly" in missed.text and missed.text.endswith(spelled)
    for result in [
        await chat.use("read_file", path=f"{typed}/f", source="disk"),
        await chat.use("grep", path=f"{typed}/f", pattern="x"),
        await chat.use("edit_file", path=f"{typed}/f", expected_revision=FIRST, **change),
    ]:
        assert result.error and result.text.endswith(f"{spelled}/f")
