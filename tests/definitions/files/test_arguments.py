import pytest
from hypothesis import given
from hypothesis import strategies as st

from magent.definitions.files.arguments import fill_in


@pytest.mark.parametrize(
    ("template", "argument", "text", "is_placed"),
    [
        ("Fix $ARGUMENTS.", 'a "b c"', 'Fix a "b c".', True),
        ("$1 to $2", 'a "b c"', "a to b c", True),
        ("$0 to $1", "a 'b c'", "a to b c", True),
        ("$ARGUMENTS[1] $ARGUMENTS[0]", "a b", "b a", True),
        ("$1, $2", "don't stop", "don't, stop", True),
        ("$1 and $2", "a", "a and $2", True),
        ("Only $1", "a b", "Only a", False),
        ("$FILE in $HOME, $1", 'FILE="a b" c', "a b in $HOME, c", True),
        ("$1", "x=y", "x=y", True),
        ("$1 $2", "$2 \\1", "$2 \\1", True),
        ("$1: $150, $1,000, $1.50, $$1, \\$1", "a", "a: $150, $1,000, $1.50, $$1, \\$1", True),
        ("It costs $3.", "a b c", "It costs $3.", False),
        ("```sh\necho $0 $1\n```", "a b", "```sh\necho $0 $1\n```", False),
        ("PR $1\n```\ngh pr view $1\n```", "7", "PR 7\n```\ngh pr view 7\n```", True),
        ("No place.", "", "No place.", True),
    ],
)
def test_arguments_go_where_each_agent_would_put_them(template, argument, text, is_placed):
    assert fill_in(template, argument) == (text, is_placed)


@given(st.text())
def test_any_argument_arrives_as_it_was_typed(argument):
    assert fill_in("<$ARGUMENTS>", argument) == (f"<{argument}>", True)
