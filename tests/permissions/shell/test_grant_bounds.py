"""No option, and no command that runs unasked, may give a granted command a new meaning."""

import pytest


@pytest.fixture
def after_always(sh, authority, on_line):
    """The decisions on `lines`, once the user has answered "always" to `first`."""

    async def decide(first, *lines):
        rules = authority()
        rules.grants.add(*(await on_line(rules, first)).grants)
        return [(await on_line(rules, line)).decision for line in (first, *lines)]

    return decide


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ("find . -name '*.pyc' | xargs rm", "find . -name '*.py' | xargs rm"),
        ("echo 1 | python3", "echo 2 | python3"),
        ("echo 1 | (true; python3) 2>&1", "echo 2 | (true; python3) 2>&1"),
        ("python3", "echo 2 2>&1 | python3 | tail"),
        ("python3", "true && echo 2 |& python3 2>/dev/null"),
        ("sh <README.md", "sh <docs/a.json"),
        ("rm -r app", "cd src && rm -r app"),
        ("cd docs && make deploy", "make deploy"),
    ],
)
async def test_an_exact_grant_holds_for_one_folder_and_one_input(after_always, first, other):
    assert await after_always(first, other) == ["allow", "ask"]


async def test_an_exact_grant_holds_beside_commands_that_look(after_always, project):
    lines = ("./run 2>&1 | tail -3", f"cd {project} && ./run", "ls | head; ./run")
    assert set(await after_always("./run", *lines)) == {"allow"}


async def test_always_to_a_mistyped_commit_opens_no_secret(after_always, sh):
    blob = sh("git rev-parse HEAD~3:old.env")
    for show in ("git show", "git show --stat"):
        assert await after_always(f"{show} nowhere", f"{show} {blob}") == ["allow", "ask"]


async def test_what_the_line_itself_stages_is_not_shown(after_always, sh):
    sh("echo KEY=MadeUpNew >prod.env")
    lines = ("git add -A && git diff --cached", "git diff; git add -A; git diff --cached --stat")
    assert await after_always("git add -A", *lines) == ["allow", "ask", "allow"]


@pytest.mark.parametrize(
    ("granted", "covered", "not_covered"),
    [
        ("git diff", "git diff --stat -U5 -- a", "git diff --output=data.db"),
        ("git log", "git log -5 --oneline", "git log --outp x"),
        ("git show --stat", "git show -s", "git show --ext-diff"),
        ("git commit -m a", "git commit -am b", "git commit --amend"),
        ("pytest", "pytest -xq -k a tests", "pytest --basetemp=src"),
        ("pytest", "pytest --tb=short", "pytest @options"),
        ("go test", "go test -run A ./...", "go test -exec rm"),
        ("tsc", "tsc --noEmit", "tsc --outDir src"),
        ("wc a", "wc -l b", "wc --files0-from=list"),
        ("mkdir a", "mkdir -p b/c", "mkdir .git/hooks/x"),
        ("ruff format", "ruff format src", "ruff format .venv"),
    ],
)
async def test_a_grant_does_no_more_than_it_says(authority, on_line, granted, covered, not_covered):
    rules = authority()
    rules.grants.add(*(await on_line(rules, granted)).grants)
    assert (await on_line(rules, covered)).decision == "allow"
    assert (await on_line(rules, not_covered)).decision == "ask"
