from magent.content.markdown import fenced_parts


def test_long_text_is_cut_between_lines_into_blocks_that_it_cannot_end():
    assert fenced_parts("+one\n+two\n```\n", 10, "diff") == [
        "```diff\n+one\n+two\n```",
        "````diff\n```\n````",
    ]


def test_a_line_longer_than_a_block_loses_nothing():
    assert fenced_parts("abcde", 2) == ["```\nab\n```", "```\ncd\n```", "```\ne\n```"]
