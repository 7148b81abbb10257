import pytest

from magent.permissions.grants import Grant

CHECKS = "tests, builds, linters and formatters"
GIT = {"bash": {"git *": "allow", "cat *": "allow", "cd *": "allow", "rm *": "deny"}}


@pytest.mark.parametrize(
    "line",
    [
        "git",
        "git status && git diff | cat; (git log) &",
        "git commit -m 'a; b $(c)\n`d`' # and > more",
        'git log --format="%h \\$x" 2>&1 >/dev/null',
        "git add \\\n  a.py\ngit 'status'",
        "cat < a.txt",
        "git clone https://example.com/a.git",
        "cat 'é €.txt'",
    ],
)
async def test_a_line_of_allowed_commands_is_allowed(authority, on_line, line):
    assert (await on_line(authority(GIT), line)).decision == "allow"


@pytest.mark.parametrize(
    "line",
    [
        *(f"git status{join}touch x" for join in (" && ", " || ", ";", " & ", " | ", "\n")),
        *(f"git log {rest}" for rest in ("$(touch x)", "`touch x`", "<(touch x)", '"$(git log)"')),
        *(f"git log {rest}" for rest in ("> x", ">>x", "&>x", ">&x", "2>/dev/null2", "<<A\nb\nA")),
        *(f"git log {rest}" for rest in ("'", "$X", "${X:=a}", "[a]", "{1..3}", "$((1))", "\rx")),
        *("git\\\nx", "git log\n\\touch x", "git log\n\\\ntouch x", "git log >/dev/null .env"),
        *("GIT_PAGER=x git log", "PATH=.; git log", "git() { x; }; git", "time git", "./git"),
        *(
            "'git log'",
            "gitk",
            "",
            "# nothing",
            "cd -",
            "git log == 2>&1",
            "git;" * 101,
            "git " + "a " * 20_000 + ";",
        ),
    ],
    ids=lambda line: repr(line[:40]),
)
async def test_a_line_asks_unless_every_part_is_allowed(authority, on_line, line):
    assert (await on_line(authority(GIT), line)).decision == "ask"


@pytest.mark.parametrize(
    "line",
    [
        *("git status; rm x", "git log $(rm x)", "for a in b; do rm $a; done", "rm x > y"),
        *("A=1 rm x", "/bin/rm x", "sudo -u a rm x", "r'm' x", "\\rm x", "cat <<A\n$(rm x)\nA"),
    ],
)
async def test_any_denied_part_denies_the_whole(authority, on_line, line):
    rules = authority({"bash": {"rm *": "deny", "*": "allow"}}, bypass_permission=True)
    assert (await on_line(rules, line)).decision == "deny"


async def test_what_cannot_be_checked_runs_unasked_only_if_all_of_bash_may(authority, on_line):
    limited = authority({"bash": {"rm *": "deny", "*": "allow"}})
    assert (await on_line(limited, "$X a")).decision == "ask"
    assert (await on_line(authority({"bash": "allow"}), "$X a > b")).decision == "allow"


@pytest.mark.parametrize(
    "line",
    [
        *("cat .env", "cat '.e'nv", "cat <.env", "cat ../a", "cat ~/a", "cat link", "cd && cat a"),
        *("git show HEAD:.env", "git apply --directory=../a", "git -C/srv log", "cd sub; cat out"),
    ],
)
async def test_an_allowed_command_asks_if_it_names_a_guarded_path(
    authority, on_line, project, line
):
    (project / "link").symlink_to(".env")
    (project / "sub").mkdir()
    (project / "sub/out").symlink_to(project.parent)
    verdict = await on_line(authority(GIT), line)
    assert (verdict.decision, verdict.source, verdict.grants) == ("ask", "named-path", ())


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("git add -A", ["git add *"]),
        ("git push origin", ["exactly git push origin"]),
        ("make && rm 'a b' | tail -3", [CHECKS, "exactly rm 'a b'"]),
        ("python -m pytest -q", [CHECKS]),
        ("A=1 pytest", ["exactly A=1 pytest"]),
        ("rm *", ["exactly rm *"]),
    ],
)
async def test_always_offers_a_wildcard_only_for_well_known_commands(
    authority, on_line, line, offer
):
    rules = authority()
    grants = (await on_line(rules, line)).grants
    assert list(map(str, grants)) == offer
    rules.grants.add(*grants)
    assert (await on_line(rules, line)).decision == "allow"


async def test_a_star_in_a_granted_command_is_no_wildcard(authority, on_line):
    rules = authority()
    for granted in ("rm '*'", "touch *"):
        rules.grants.add(*(await on_line(rules, granted)).grants)
    assert {(await on_line(rules, line)).decision for line in ("rm *", "rm a", "touch a")} == {
        "ask"
    }


async def test_a_grant_does_not_outrank_a_later_rule(authority, on_line):
    rules = authority({"bash": {"git log -p*": "ask", "git log --all": "deny"}})
    rules.grants.add(Grant("bash", "git log", any_arguments=True))
    lines = ("git log -3", "git log -p", "git log --all")
    assert [(await on_line(rules, line)).decision for line in lines] == ["allow", "ask", "deny"]
