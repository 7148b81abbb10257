import pytest

from tests.support.emacs import ert, needs
from tests.support.model import call

FILE = "magent-permissions-test"


@pytest.mark.parametrize(
    "test",
    [
        "bypass-applies-from-the-next-prompt",
        "trust-shows-the-files-and-can-be-forgotten",
        "the-audit-browser-filters-and-expands",
    ],
)
def test_commands(home, model, project, test):
    (project / ".magent").mkdir()
    (project / ".magent/config.toml").write_text('permissions.bash = "allow"')
    model.will(*[call("bash", command="touch a"), "Done."] * 2)
    ert(FILE, test, project)


def test_hook_functions_object_at_each_point(home, model, project):
    write = call("write_file", path="a.txt", content="", expected_revision="absent")
    model.will(call("bash", command="touch ran"), write)
    ert(FILE, "hook-functions-object-at-each-point", project)
    vetoed, written = model.results()
    assert "Never touch ran" in vetoed and not (project / "ran").exists()
    assert "Saw a.txt" in written
    assert "Not yet" in model.messages("user")[-1]["content"]


def test_the_shell_shows_questions_and_the_plan_as_they_are(home, model, project):
    needs("agent-shell")
    (project / ".magent").mkdir()
    (project / ".magent/config.toml").write_text('permissions.grep = "deny"')
    model.will(
        call("update_plan", plan=[{"step": "Tidy the parser", "status": "in_progress"}]),
        call("bash", command="touch a\necho '[a](hidden) **b** `c`'"),
    )
    ert(FILE, "the-shell-shows-questions-and-the-plan-as-they-are", project)
