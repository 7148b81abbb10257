import contextlib

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from magent.definitions.agents.files import read_agent
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.frontmatter import parse
from magent.definitions.skills.capabilities import read_capability
from magent.definitions.skills.skill import read_skill

ONLY_READ = ({"*": "deny", "read": "allow"},)


def document(header):
    return parse(f"---\n{header}\n---\nBody".encode())


def agent(header):
    return read_agent("/a.md", f"---\n{header}\n---\nBody".encode())


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Use when: tests fail", "Use when: tests fail"),
        ("[beta] Reviews [code]", "[beta] Reviews [code]"),
        (r'Ex.\n\nuser: "fix it"\nassistant: "ok"', r'Ex.\n\nuser: "fix it"\nassistant: "ok"'),
        ('"never closed', "never closed"),
        ('"Quoted" and more', '"Quoted" and more'),
        ("Fixes bug #12 # a comment", "Fixes bug #12"),
        ("2024-01-01", "2024-01-01"),
        ("no", "no"),
        ("*Bold* start", "*Bold* start"),
        ("'it''s'", "it's"),
        (">-\n  folded\n  lines", "folded lines"),
        ("|\n  kept\n  lines", "kept\nlines"),
        ("wraps: onto\n  more: lines", "wraps: onto more: lines"),
        ('Examples\nuser: "a"\nuser: "b"', "Examples"),
    ],
)
def test_a_sloppy_description_is_read_and_costs_no_restriction(written, meant):
    loaded = agent(f"description: {written}\nargument-hint: [file] [line]\ntools: Read")
    assert (loaded.description, loaded.restrictions) == (meant, ONLY_READ)


@pytest.mark.parametrize(
    "header",
    [
        "tools:Read",
        "Tools : Read",
        '"tools": "Read"',
        "  tools: Read\n  color: red",
        "tools: Read # no more",
        "tools: Read #no more",
        "tools:\n\t- Read",
        "tools:\n- Read",
        "tools:\n# why\n  - Read",
        "tools: [\n  Read,\n]",
        "allowed_tools: Read",
        "tools: Read\ntools: Read",
    ],
)
def test_a_sloppy_restriction_still_holds(header):
    assert agent(header).restrictions == ONLY_READ


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"---\ntools: Read\nBody", "never ends"),
        (b"---\ndescription: a\n  tools: Read\n---\n", "`tools` is indented"),
        (b"<!-- mine -->\n---\ntools: Read\n---\n", "starts with ---"),
        (b"tools: Read\n---\nBody", "starts with ---"),
        (b"---\ntools: [Read\n---\n", "`tools` is not valid YAML"),
        (b"---\ntools: Read\ntools: Bash\n---\n", "given twice"),
        (b"---\npermissions:\n  bash: deny\n  bash: allow\n---\n", "given twice"),
        (b"---\npermissions:\nbash: deny\n---\n", "`permissions` is empty"),
        (b"---\npermissions: {bash: never}\n---\n", "allow, ask or deny"),
        (b"---\npermissions: {bsah: deny}\n---\n", "'bsah'"),
        (b"---\ntools: {bash: maybe}\n---\n", "true or false"),
        (b'---\n{"tools": ["Read"]}\n---\n', "`key: value`"),
        (b"---\npermissions: {a: &x [1], b: *x}\n---\n", "quotes"),
        (b"---\ntools: " + b"[" * 5000 + b"\n---\n", "not valid YAML"),
        (b"---\ndescription: caf\xe9\n---\n", "line 2 is not UTF-8"),
        ("---\ntools: Read\n---\n".encode("utf-16-le"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_restriction_that_cannot_be_read_refuses_the_file(data, cause):
    with pytest.raises(DefinitionError, match=cause):
        read_agent("/a.md", data)


@pytest.mark.parametrize("start", ["", "\ufeff", "\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_marks_and_line_ends_change_nothing(start, newline):
    text = "--- \ndescription: >\n  Two\n  lines\ntools: Read\n---\nOne\n---\nkey: x\n---\nTwo\n"
    loaded = read_agent("/a.md", (start + text).replace("\n", newline).encode())
    assert (loaded.description, loaded.restrictions) == ("Two lines", ONLY_READ)
    assert loaded.prompt == "One\n---\nkey: x\n---\nTwo"


def test_unquoted_patterns_are_not_taken_for_aliases():
    rules = agent(
        "permissions:\n  edit:\n    *.md: allow\n    *: deny\n  bash: {*: ask}"
    ).permissions
    assert rules == {"edit": {"*.md": "allow", "*": "deny"}, "bash": {"*": "ask"}}
    assert document("files: [*.el, *.org]").words("files") == ("*.el", "*.org")
    assert document("files:\n  - *.el\n  - **/*.org").words("files") == ("*.el", "**/*.org")


PROSE = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n:#'"))
SIGNS = ":,[]{}()\"'#*&!|>-\\~%?é"
WORDS = r"--- \ud83d <<: 1e999 2024-13-45 !!binary !!set Read bash mcp__a deny true"
KEYS = "name description tools permissions permission restrictions options steps capability files"
SPACING = [" ", "\t", "\n", "\n  ", ": ", "\n- "]
SOUP = st.lists(
    st.sampled_from([*SIGNS, *WORDS.split(), *SPACING, *(f"\n{key}: " for key in KEYS.split())]),
    max_size=24,
)


@given(PROSE, st.lists(st.text("abc*.-_/", min_size=1)), st.sampled_from([None, '"', "'", "|"]))
def test_whatever_a_yaml_library_writes_is_read_back(text, names, style):
    header = yaml.safe_dump(
        {"description": text, "files": names}, default_style=style, allow_unicode=True, width=30
    )
    file = document(header)
    assert (file.text("description"), file.words("files")) == (text.strip(), tuple(names))


@settings(max_examples=400)
@given(SOUP.map("".join))
def test_no_frontmatter_crashes_a_reader(soup):
    for read in (read_agent, read_skill, read_capability):
        with contextlib.suppress(DefinitionError):
            loaded = read("/a/b.md", f"---\n{soup}\n---\nBody".encode())
            assert loaded.description.encode().decode() == loaded.description


@settings(max_examples=400)
@given(SOUP.map("".join), SOUP.map("".join))
def test_no_neighbour_makes_a_restriction_vanish(before, after):
    assume("\n---" not in before)  # which would end the frontmatter
    with contextlib.suppress(DefinitionError):
        loaded = agent(f"description: {before}\ntools: Read\ncolor: {after}")
        assert ONLY_READ[0] in loaded.restrictions


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('[a-b, "*.el", two words,]', ("a-b", "*.el", "two words")),
        ("[on, no, 1.10]", ("on", "no", "1.10")),
        ('["a, b", c] # why', ("a, b", "c")),
        ("[]", ()),
    ],
)
def test_a_list_holds_its_names_as_they_are_written(written, meant):
    assert document(f"names: {written}").words("names") == meant


def test_no_break_spaces_indent_like_any_other():
    assert agent("permissions:\n\xa0\xa0bash:\xa0deny").permissions == {"bash": "deny"}


@pytest.mark.parametrize(
    "line",
    [
        "\xa0\xa0tools: Read",
        "  disallowed-tools: Bash",
        "disallowed tools: Bash",
        "disallowedTools\uff1aBash",
        "tools = Read",
    ],
)
def test_a_mistyped_restriction_is_not_taken_for_more_of_the_description(line):
    with pytest.raises(DefinitionError, match=r"(?i)tools"):
        agent(f"description: Looks\n{line}")


def test_a_byte_order_mark_does_not_shift_the_line_that_is_blamed():
    with pytest.raises(DefinitionError, match="line 3 is not UTF-8"):
        parse(b"\xef\xbb\xbfone\n\n\xe9")


def test_a_tool_in_curly_quotes_is_still_disallowed():
    curly = agent("disallowedTools: [\u201cBash(rm:*)\u201d, \u2018Write\u2019]")
    assert curly.restrictions == ({"bash": {"rm *": "deny"}, "write": "deny"},)
