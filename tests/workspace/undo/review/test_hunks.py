import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from magent.workspace.undo.review import hunks

LINES = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\n", b"d\n"]), max_size=25)
TEXTS = st.builds(lambda lines, end: b"".join(lines) + end, LINES, st.sampled_from([b"", b"z"]))


@settings(max_examples=25)
@given(TEXTS, TEXTS)
def test_patch_applies_the_hunks(tmp_path_factory, old, new):
    (file := tmp_path_factory.mktemp("patch") / "a").write_bytes(old)
    before, after = hunks.lines_of(old), hunks.lines_of(new)
    groups = hunks.grouped(hunks.edits_between(before, after))
    text = "".join(hunks.hunk_text(group, before, after, exact=True) for group in groups)
    command = ["patch", "--binary", "--fuzz=0", "--silent", file]
    subprocess.run(command, input=f"--- a\n+++ a\n{text}".encode() if text else b"", check=True)
    assert file.read_bytes() == new


@given(st.sets(st.integers(0, 19)), st.sets(st.integers(0, 19)))
def test_an_edit_joins_the_base_unless_the_agent_changed_that_line(agents, users):
    def text(*layers):
        words = {n: word for numbers, word in layers for n in numbers}
        return b"".join(b"%s %d\n" % (words.get(n, b"line"), n) for n in range(20))

    tip, now = text((agents, b"agent")), text((agents, b"agent"), (users, b"user"))
    base, inside = hunks.carry(text(), tip, now)
    assert base == text((users - agents, b"user"))
    assert {edit.new_start for edit in inside} == users & agents


def test_putting_a_removed_line_back_does_not_double_it():
    assert hunks.carry(b"x\na\nb\ny\n", b"x\nB\ny\n", b"x\na\nB\ny\n")[0] == b"x\na\nb\ny\n"


def test_two_changes_in_a_repetitive_text_stay_two():
    old = [b"a\n", b"b\n"] * 300
    new = [b"x\n" if number in (5, 590) else line for number, line in enumerate(old)]
    assert sum(edit.end - edit.start for edit in hunks.edits_between(old, new)) < 20
