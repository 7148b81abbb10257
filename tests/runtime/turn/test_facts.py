import datetime

import pytest

from tests.support.definitions import tell_facts, write
from tests.support.git import git


@pytest.fixture
def project(project, home):
    tell_facts(home)
    return project


def commit(project, *names):
    for name in names:
        write(project / name, "one\n")
    git(project, "checkout", "-qb", "trunk")
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Start")


def first_prompt(model):
    return model.messages("user")[0]["content"]


async def test_the_first_prompt_has_the_facts_and_no_later_one(chat, model, project):
    commit(project, "README.md", "src/app/core.py", "tests/test_core.py")
    write(project / "src/app/core.py", "two\n")
    write(project / ".venv/bin/pytest", "#!/bin/sh\n").chmod(0o755)
    await chat.ask("One.")
    await chat.ask("Two.")
    for fact in (
        f"Today is {datetime.date.today()}.",
        "Branch: trunk",
        "M src/app/core.py",
        "Files: src/{app/{core.py}} tests/{test_core.py} README.md",
        ".venv/bin/pytest",
    ):
        assert fact in first_prompt(model)
    assert model.messages("user")[1]["content"] == "Two."


async def test_names_that_the_rules_withhold_are_left_out(chat, model, project, configure):
    configure('permissions.read = { "src/payroll.py" = "deny" }')
    commit(project, "src/payroll.py", "src/a.py", ".env")
    write(project / "src/payroll.py", "two\n")
    await chat.ask()
    assert "src/{a.py}" in first_prompt(model)
    assert "payroll" not in first_prompt(model) and ".env" not in first_prompt(model)


async def test_nothing_that_the_repository_configures_runs(chat, model, project, tmp_path):
    commit(project, "a.txt")
    script = write(tmp_path / "hook", f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    script.chmod(0o755)
    write(project / ".gitattributes", "*.txt filter=own\n")
    write(project / "a.txt", "two\n")  # of the same size, so that git must compare the bytes
    for key in ("core.fsmonitor", "filter.own.clean"):
        git(project, "config", key, str(script))
    git(project, "config", "filter.own.required", "true")
    await chat.ask()
    assert "M a.txt" in first_prompt(model) and not (tmp_path / "ran").exists()


async def test_a_huge_tree_takes_little_room(chat, model, project):
    commit(project, *(f"part{n % 40}/file{n}.py" for n in range(400)))
    for n in range(200):
        write(project / f"new{n}.py", "")
    await chat.ask()
    assert "part39/" in first_prompt(model) and len(first_prompt(model)) < 1600
