import pytest
from hypothesis import given
from hypothesis import strategies as st

from magent.content.tools import Diff
from magent.tools.files.edits.diffs import diffs_between, diffs_of
from magent.tools.files.edits.places import Edit, locate, replaced
from magent.workspace.revisions import difference
from tests.support.driven_emacs import revision

TEXT = "".join(f"line {n};\n" for n in range(100))


@pytest.fixture
def file(project):
    (path := project / "a").write_text(TEXT)
    return path


async def edit(chat, file, *pairs, **more):
    edits = [{"old_text": old, "new_text": new} for old, new in pairs]
    arguments = {"path": "a", "expected_revision": revision(file)}
    return await chat.use("edit_file", edits=edits, **arguments, **more)


async def test_several_edits_are_one_change_with_a_diff_for_each_place(chat, file):
    result = await edit(chat, file, (" 90;", " 10;"), (" 10;", " 90;"), (" 12;", ""))
    lines = file.read_text().split("\n")
    assert (lines[10], lines[12], lines[90]) == ("line 90;", "line", "line 10;")
    assert [diff.old.count("\n") for diff in result.diffs] == [9, 7]
    assert result.text == f"Saved a. revision={revision(file)[:8]} lines=11,13,91"


@pytest.mark.parametrize(
    ("second", "error"),
    [("absent", "no_match"), ("line 1", "ambiguous"), ("5;\nline 6;", "overlap")],
)
async def test_one_bad_edit_stops_them_all(chat, file, second, error):
    assert (await edit(chat, file, ("line 5;", "five"), (second, "x"))).error == error
    assert file.read_text() == TEXT


async def test_replace_all_says_how_many(chat, file):
    result = await edit(chat, file, ("line", "row"), replace_all=True)
    assert file.read_text() == TEXT.replace("line", "row") and "replacements=100" in result.text


@pytest.mark.parametrize("given", [{}, {"old_text": "line 5;"}, {"old_text": "", "new_text": "x"}])
async def test_half_an_edit_is_refused(chat, file, given):
    assert (await edit(chat, file, **given)).error == "invalid_arguments"


async def test_a_miss_shows_the_nearest_text(chat, file):
    file.write_text(f"{TEXT}def total(items):\n\treturn sum(items)\n{TEXT}")
    missed = await edit(chat, file, ("def Total(item):\n    return sum(items)", ""))
    assert missed.text.endswith("from line 101:\ndef total(items):\n\treturn sum(items)")
    assert "nearest" not in (await edit(chat, file, ("nothing like any line", ""))).text


def test_a_diff_at_either_end_of_a_file_is_whole():
    assert diffs_between("a", b"\nx\ny", b"\nX\ny") == (Diff("a", "\nx\ny", "\nX\ny"),)
    assert diffs_between("a", b"x", b"") == (Diff("a", "x", ""),)


@given(st.text("ab\n", max_size=60), st.text("ab\n", min_size=1, max_size=3), st.text("c\n"))
def test_replacing_all_agrees_with_python(text, old, new):
    data = (text + old).encode()
    found = locate(data, [Edit(old_text=old, new_text=new)], replace_all=True)
    assert replaced(data, found) == (text + old).replace(old, new).encode()
    assert all(diff.old in text + old for diff in diffs_of("a", data, found))


@given(st.text("ab", max_size=9), st.text("ab", max_size=9))
def test_the_difference_restores_the_new_text(old, new):
    assert replaced(old.encode(), [difference(old.encode(), new.encode())]) == new.encode()


async def test_part_of_a_credential_matches_only_once_the_user_has_shown_it(chat, file):
    file.write_text('A = "postgres://app:MadeUpWord@db"\n')
    assert (await edit(chat, file, ("UpWord", "Over99"))).error == "no_match"
    await chat.use("read_file", path="a", source="disk", unmask=True)
    result = await edit(chat, file, ("UpWord", "Over99"))
    assert file.read_text() == 'A = "postgres://app:MadeOver99@db"\n' and "Made" not in str(result)
