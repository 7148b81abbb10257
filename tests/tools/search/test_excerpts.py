import pytest

from tests.support.credentials import BODY, KEY
from tests.support.driven_emacs import revision

BIG = "def big():\n" + "    step()\n" * 50 + "    helper()\n" + "    step()\n" * 50
SOURCE = "def helper():\n" + "    work()\n" * 40


async def grep(chat, pattern, **more):
    result = await chat.use("grep", pattern=pattern, **more)
    assert not result.error, result.text
    return result.text


def numbers(text):
    return [int(row.replace(":", "\t").split("\t")[0]) for row in text.split("\n") if row[0] != "["]


async def test_a_search_shows_what_it_names_and_where_that_is_used(chat, project):
    (project / "a.py").write_text(SOURCE + BIG)
    text = await grep(chat, r"\bhelper\b")
    assert text.startswith(
        f"[a.py revision={revision(project / 'a.py')[:8]}]\n1:def helper():\n2\t"
    )
    assert numbers(text) == [*range(1, 43), *range(90, 97)]
    assert numbers(await grep(chat, "helper", context=0)) == [1, 93]
    assert numbers(await grep(chat, "helper", context=1)) == [1, 2, 92, 93, 94]
    assert numbers(await grep(chat, " helper..$", whole=True)) == list(range(42, 144))


async def test_files_are_filtered_shared_out_and_counted(chat, project, configure):
    configure("grep_max_matches = 4")
    (project / "src").mkdir()
    for name, count in {"a.py": 50, "src/b.py": 1, "c.md": 3, ".env": 9}.items():
        (project / name).write_text("hit\n" * count)
    assert await grep(chat, "hit", names_only=True) == "a.py (50)\nc.md (3)\nsrc/b.py (1)"
    for glob, names in {"*.py": "a.py src/b.py", "src/**": "src/b.py", "!*.py": "c.md"}.items():
        assert (await grep(chat, "hit", names_only=True, glob=glob)).split()[::2] == names.split()
    text = await grep(chat, "hit", context=0)
    assert numbers(text) == [1, 2, 1, 1] and "[48 more matches here]" in text
    for name in "xyz":
        (project / name).write_text("hit\nhit\n")
    assert "[4 more matches in 2 more files" in await grep(chat, "hit")


@pytest.mark.parametrize("margin", ["// {}", "-{}", 'K += "{}"'])
@pytest.mark.parametrize(("padding", "encoding"), [(0, "utf8"), (3_000_000, "utf8"), (0, "utf16")])
async def test_no_way_of_searching_shows_a_key(chat, project, margin, padding, encoding):
    lines = ["before", *map(margin.format, KEY.splitlines()), "x" * padding]
    (project / "k").write_text("\n".join(lines), encoding)
    shown = [await grep(chat, "before", context=50), await grep(chat, " |-"), await grep(chat, ".")]
    assert "<masked:key:" in shown[1] and not [line for line in BODY if line in str(shown)]
    guess = BODY[1][:12].replace("+", ".")
    for more in ({}, {"names_only": True}):
        assert (await grep(chat, guess, **more)).startswith("No matches.")


async def test_a_pattern_may_span_a_masked_password(chat, project):
    (project / "a").write_text('url = "postgres://app:MadeUpWord@db"\n')
    assert '1:url = "postgres://app:<masked:' in await grep(chat, "postgres://.*@db")


@pytest.mark.parametrize("whole", [False, True])
async def test_a_definition_too_long_to_show_says_where_it_ends(chat, project, whole):
    (project / "a.py").write_text("def long():\n" + "    pass\n" * 200)
    result = await chat.use("grep", pattern="long", whole=whole)
    assert result.text.endswith("4\t    pass\n[long goes on to line 201]")
