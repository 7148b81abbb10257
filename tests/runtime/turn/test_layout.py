from hypothesis import given
from hypothesis import strategies as st

from magent.runtime.turn.layout import layout


def test_the_source_is_opened_before_other_folders():
    paths = ["docs/a.md", "docs/b.md", "docs/c.md", "src/app/a.py", "src/app/b.py", "tools/a.sh"]
    assert layout(paths, lambda name: True, 40) == "docs/ src/{app/{a.py b.py}} tools/"


@given(
    st.lists(st.from_regex(r"[a-c.]{1,9}(/[a-c]{1,9}){0,3}", fullmatch=True)), st.integers(0, 90)
)
def test_a_layout_fits_its_room(paths, room):
    assert len(layout(paths, lambda name: True, room)) <= room + len(" …")
