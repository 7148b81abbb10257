"""What one "always" to the project's tests covers."""

import pytest

from magent.definitions.agents.agent import PLAN_ONLY
from magent.permissions.grants import Grant

COVERED = [
    "cd src && ../.venv/bin/pytest -q a.py b.py 2>&1 | tail -15; git diff --stat",
    ".venv/bin/pytest -x tests/test_*.py -k 'a or b' -p no:cacheprovider",
    ".venv/bin/ruff check src && .venv/bin/mypy && ruff format --check .",
    "PYTHONPATH=src timeout 60 .venv/bin/python -m pytest tests/a.py::test_b --tb=short",
    "source .venv/bin/activate && python3 -m unittest -v | tail",
    *("uv run pytest", "uv run --frozen python -m pytest", "make test", "make -j4", "npm test"),
    *("npm run lint", "npm test -- --runInBand", "go test ./...", "cargo test -- --nocapture"),
    *("npm run -s test -- -t parses", "prettier --write 'src/**/*.{js,ts}'", "mocha tests/init.js"),
    *("pytest -W error::DeprecationWarning", "eldev test tests/a.el", "tsc -p src"),
    *("env -u NO_COLOR pytest", "env CI=1 npm test", "env -u CI TZ=UTC uv run pytest"),
    *("python -m unittest tests.test_a.ParserTests tests/a.py", "python -m unittest discover ."),
    *("node --test tests/a.js", "go fmt ./...", "gofmt -l -w src", "eask test ert tests/a.el"),
]
NOT_COVERED = [
    *("pytest --basetemp=src", "pytest --baset src", "pytest -k --basetemp=src", "pytest @a"),
    *("pytest -p evil", "pytest -c x", "pytest ../other", "pytest --cov-report=html:src"),
    *("/tmp/bin/pytest", "./pytest", "PYTEST_ADDOPTS=x pytest", "PYTHONPATH=/tmp pytest"),
    *("uv run --with evil pytest", "uv run rm x", "python -m pip install x", "python a.py"),
    *("make install", "make test deploy", "make test CC=x", "make -f x", "npm run deploy"),
    *("npm install", "yarn", "pnpm add x", "npx jest", "cargo publish", "go test -exec rm"),
    *("env", "env -i pytest", "env -u PATH pytest", "env -C /tmp pytest", "env -S 'rm x' pytest"),
    *("env PYTHONPATH=/tmp pytest", "env CI=1 rm x", "env CI=1 -u CI pytest"),
    *("source evil.sh", "pytest > x", "pytest; rm x", "mvn test deploy", "ruff format .venv"),
    *("npm run -t deploy test", "yarn -t add lint", "mocha init src", "mocha inspect"),
    *("prettier --write '{..,src}/*.js'", "tsc .husky/a.ts", "PYTHONPATH=src:..:docs pytest"),
    *("pytest -W ignore::this.Warning", "eldev test '(satisfies (lambda (_) (kill-emacs)))'"),
    *("python -m unittest os.abort", "python -m unittest tests.test_a.os.abort", "go fmt std"),
    *("node --test --run deploy", "node --test inspect", "npm run test -- init src"),
    *("eask test melpazoid", "mocha -tr ./a.js", "jest -tc a.json", "npm run test -- -tr ./a.js"),
    *("mocha --testPathPattern -1r ./a.js", "jest @a"),
]


@pytest.fixture
async def granted(sh, authority, on_line):
    rules = authority()
    grants = (await on_line(rules, ".venv/bin/pytest -q | tail -5; git status")).grants
    assert list(map(str, grants)) == ["tests, builds, linters and formatters"]
    rules.grants.add(*grants)
    return rules


async def test_it_covers_the_checks_however_they_are_spelled(granted, on_line):
    assert not [line for line in COVERED if (await on_line(granted, line)).decision != "allow"]


async def test_it_covers_nothing_else(granted, on_line):
    assert not [line for line in NOT_COVERED if (await on_line(granted, line)).decision != "ask"]


async def test_npx_is_covered_only_for_what_is_installed(granted, on_line, sh):
    sh("mkdir -p node_modules/.bin; touch node_modules/.bin/jest")
    assert (await on_line(granted, "npx jest")).decision == "allow"


async def test_a_file_name_does_not_become_an_option(granted, on_line, sh):
    sh("touch ./--basetemp=src")
    assert (await on_line(granted, "pytest *")).decision == "ask"


async def test_an_older_grant_does_not_widen(sh, authority, on_line):
    rules = authority()
    rules.grants.add(Grant("bash", "pytest", any_arguments=True), Grant("bash", "make test"))
    lines = ("pytest -q", "make test", "uv run pytest", "mypy", "make lint")
    decisions = [(await on_line(rules, line)).decision for line in lines]
    assert decisions == ["allow", "allow", "ask", "ask", "ask"]


async def test_a_rule_about_a_program_holds_for_each_spelling(sh, authority, on_line):
    rules = authority(permissions={"bash": {"pytest *": "deny", "@checks": "allow"}})
    lines = ("mypy", "uv run pytest", ".venv/bin/python -m pytest -q")
    assert [(await on_line(rules, line)).decision for line in lines] == ["allow", "deny", "deny"]


@pytest.mark.parametrize("line", ["uv run pytest --basetemp=x", "git -C src --no-pager push"])
async def test_a_denial_holds_for_what_the_table_does_not_know(sh, authority, on_line, line):
    rules = authority(permissions={"bash": {"pytest *": "deny", "git push *": "deny"}})
    assert (await on_line(rules, line)).decision == "deny"


async def test_plan_asks_for_its_own(granted, authority, on_line):
    plan = authority(restrictions=(PLAN_ONLY,))
    plan.grants.add(*granted.grants.listed())
    assert (await on_line(plan, "pytest")).decision == "ask"


@pytest.mark.parametrize("line", ["ruff format tools/hooks/a.py", "cd tools/hooks && ruff format"])
async def test_a_granted_command_does_not_change_what_runs_later(granted, on_line, sh, line):
    sh("mkdir -p tools/hooks")
    assert (await on_line(granted, line)).decision == "allow"
    sh("git config core.hooksPath tools/hooks")
    verdict = await on_line(granted, line)
    assert verdict.decision == "ask" and "git's hooks" in verdict.reason
