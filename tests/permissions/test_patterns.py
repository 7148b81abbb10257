import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from magent.permissions.patterns import matches_command, matches_path

PATH_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=7).map("".join)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.md", "/p/docs/a.md", True),
        ("*.md", "/p/A.MD", False),
        ("docs/*", "/p/docs/a/b", False),
        ("docs/**", "/p/docs/a/b", True),
        ("docs/", "/p/docs/a/b", True),
        ("./docs/*", "/p/docs/a", True),
        ("docs/**", "/p2/docs/a", False),
        ("src/**/a.py", "/p/src/a.py", True),
        ("/etc/*", "/etc/hosts", True),
        ("[id].tsx", "/p/[id].tsx", True),
        ("{a,b}", "/p/a", False),
    ],
)
def test_a_path_pattern_matches_by_name_or_from_the_root(pattern, path, expected):
    assert matches_path(pattern, path, "/p") == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [("git log", True), ("git log -- a/b", True), ("git logs", False), ("xgit log", False)],
)
def test_a_final_star_stands_for_any_arguments_or_none(command, expected):
    assert matches_command("git log *", command) == expected


@settings(max_examples=1000)
@given(texts("a", "b", "/", "*", "**", "**/", "?", ".", "[", "\\", "é"), st.data())
def test_fuzzed_path_patterns_agree_with_a_regular_expression(pattern, data):
    pattern = f"/{pattern}a"
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", pattern)
    filling = texts("a", "b", "/", "\n")
    path = "".join(data.draw(filling) if part in PATH_WILDCARDS else part for part in parts)
    expression = "".join(PATH_WILDCARDS.get(part) or re.escape(part) for part in parts)
    assert matches_path(pattern, path, "/root") == bool(re.fullmatch(expression, path, re.S))


@given(st.text(), st.text())
def test_any_text_is_a_pattern_that_matches_at_least_itself(pattern, other):
    assert matches_command(pattern, pattern)
    if not set(pattern) & {"*", "?"}:
        assert matches_command(pattern, other) == (pattern == other)


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    assert not matches_command("*a" * 40 + "b", "a" * 2000)
    assert not matches_path("/" + "**/a*" * 40 + "b", "/aa" * 300, "/p")
