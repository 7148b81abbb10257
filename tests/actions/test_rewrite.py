import pytest

from magent.actions.builtin.rewrite import replacement


@pytest.mark.parametrize(
    ("answer", "original", "expected"),
    [
        ("Here:\n```py\n    b\n```\nDone.", "    a\n", "    b\n"),
        ("b\n", "a", "b"),
        ("```\nb", "\na\n\n", "\nb\n\n"),
        ("```py", "a", ""),
        ("```\n```", "a\n", ""),
        ("````\nx\n```\ny\n```\n````", "```\nw\n```", "x\n```\ny\n```"),
        ("x\n```\ny\n```", "```\nw\n```", "x\n```\ny\n```"),
    ],
)
def test_the_replacement_is_what_the_outer_fence_holds(answer, original, expected):
    assert replacement(answer, original) == expected
