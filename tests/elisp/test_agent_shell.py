import json
import re
import sys

import pytest

from tests.support.cli import magent
from tests.support.emacs import ert, needs
from tests.support.model import Reply, call
from tests.support.waiting import is_dead

FILE = "magent-agent-shell-test"
SLEEP = call("bash", command="echo $$ >pid; exec sleep 60")


@pytest.fixture(autouse=True)
def agent_shell():
    needs("agent-shell")


def edit_what_was_read(body):
    revision = re.search(r"revision=(\w+)", body["messages"][-1]["content"])[1]
    return call("edit_file", path="calc.py", old_text="-", new_text="+", expected_revision=revision)


def test_the_agent_fixes_a_failing_test_and_remembers_after_a_restart(home, model, project):
    (project / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    (project / "check.py").write_text("import calc\nassert calc.add(1, 2) == 3\nprint('ok')\n")
    model.will(
        call("grep", pattern="def add"),
        call("read_file", path="calc.py", source="disk"),
        edit_what_was_read,
        call("bash", command=f"{sys.executable} check.py"),
        "The test passes now.",
        "I fixed add.",
    )
    ert(FILE, "the-agent-fixes-a-failing-test", project)
    assert model.results()[-1] == "ok\n"
    magent("stop")
    ert(FILE, "the-session-resumes-in-a-new-emacs", project)
    assert model.messages("assistant")[-1]["content"] == "The test passes now."
    assert not (project / ".agent-shell").exists()


def test_a_reopened_chat_draws_its_end_or_if_asked_all(home, model, project):
    steps = (Reply(f"Step {n}.", [("glob", {"pattern": f"{n}"})]) for n in range(60))
    model.will(*steps, "The last answer.")
    magent("run", "Look.", cwd=project)
    ert(FILE, "a-reopened-chat-draws-its-end-or-if-asked-all", project)


def test_the_shell_works_after_an_interrupt_and_a_rejection(home, model, project):
    model.will(SLEEP, call("bash", command="rm pid"))
    model.script = lambda body: "Still here." if "you there" in str(body) else "Understood."
    ert(FILE, "the-shell-works-after-an-interrupt-and-a-rejection", project)
    assert (project / "pid").exists()
    assert "rejected" in model.results()[1]


def test_killing_the_shell_ends_its_command(home, model, project):
    model.will(SLEEP)
    ert(FILE, "killing-the-shell-ends-its-command", project)
    assert is_dead(int((project / "pid").read_text()))


def test_a_new_emacs_picks_up_a_turn_that_waits_for_approval(home, model, project):
    model.will(Reply("I will use echo.", [("bash", {"command": "echo x >made"})]), "It is made.")
    ert(FILE, "emacs-dies-during-a-question", project)
    ert(FILE, "a-new-emacs-sees-the-history-and-the-question", project)
    assert (project / "made").read_text() == "x\n"


def test_a_hunk_is_reverted_from_the_review_and_the_chat_is_exported_and_forked(
    home, model, project
):
    (project / "a.txt").write_text("old\n")
    model.will(call("bash", command="echo new >a.txt"), "Changed.")
    ert(FILE, "a-hunk-is-reverted-from-the-review-and-the-chat-is-forked", project)


def test_a_question_shows_its_command_once_and_its_grant_exactly(home, model, project):
    model.will(call("bash", command="sleep 0; ls"), call("bash", command="echo `id` _a_ '\\*'"))
    ert(FILE, "a-question-is-drawn-exactly", project)
    assert len(model.requests) == 2  # none between the interrupt's answer and its cancel


def test_a_question_of_over_32_kb_is_drawn_whole(home, model, project):
    text = "一二三四五\n" * 3000
    arguments = json.dumps({"command": f"cat >a.txt <<'END'\n{text}END"}, ensure_ascii=False)
    model.will(Reply(calls=[("bash", arguments)]), "Written.")
    ert(FILE, "a-long-question-is-drawn-whole", project)
    assert (project / "a.txt").read_text() == text
