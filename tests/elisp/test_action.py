import json
import re
import subprocess

import pytest

from tests.support.data import ROOT
from tests.support.emacs import ert, needs
from tests.support.model import Reply, call
from tests.support.packages import install

FILE = "magent-action-test"


def example(defining):
    blocks = re.findall(r"```elisp\n(.*?)```", (ROOT / "docs/actions.md").read_text(), re.S)
    return next(block for block in blocks if f"(magent-define-workflow {defining} " in block)


def stage(project):
    (project / "hello.txt").write_text("Hello there\n")
    subprocess.run(["git", "add", "hello.txt"], cwd=project, check=True)


@pytest.mark.parametrize(
    "test",
    [
        "a-registration-is-checked",
        "a-slot-holds-one-definition",
        "layers-and-scopes-decide-what-a-name-means",
        "registrations-return-after-a-restart",
        "changes-reach-an-open-chat",
        "modes-limit-interactive-use-only",
        "a-missing-feature-fails-before-a-session-exists",
        "the-list-and-the-viewer-follow-a-running-action",
        "buffer-patterns-select-in-order",
        "a-snapshot-respects-region-narrowing-and-budget",
        "project-files-run-only-as-approved",
        "a-broken-project-file-registers-nothing-and-harms-no-other",
        "a-running-invocation-keeps-its-workflow",
    ],
)
def test_actions(home, project, test):
    ert(FILE, test, project)


def test_the_current_policy_uses_the_open_chat(home, model, project):
    ert(FILE, "the-current-policy-uses-the-open-chat", project)
    assert [m["content"][:5] for m in model.messages("user")] == ["Earli", "Again", "Again"]


def test_an_approval_with_no_shell_is_asked_in_emacs(configure, model, project):
    configure('permissions.write = "ask"')
    content = "line\n" * 3000 + "last line\n"
    model.will(
        call("bash", command=f": {'x' * 30_000}; touch allowed # the very end"),
        call("write_file", path="rejected", content=content, expected_revision="absent"),
        call("bash", command="touch killed"),
        call("bash", command="touch cancelled"),
    )
    ert(FILE, "an-approval-with-no-shell-is-asked-in-emacs", project)


def test_a_commit_message_is_drafted_in_the_commit_buffer(home, model, project):
    stage(project)
    model.script = Reply("Add a greeting\n")
    ert(FILE, "a-commit-message-is-drafted-in-the-commit-buffer", project)
    assert "+Hello there" in model.messages("user")[0]["content"]


def test_a_commit_message_is_drafted_for_magit(home, model, project):
    needs("magit")
    stage(project)
    model.script = Reply("Add a greeting\n")
    ert(FILE, "a-commit-message-is-drafted-for-magit", project)
    assert ["+Hello there" in json.dumps(request) for request in model.requests] == [True, True]


def test_a_caller_can_observe_and_approve(home, model, project):
    touches = [call("bash", command=f"touch {name}") for name in ("allowed", "rejected", "odd")]
    model.will(*touches, "Done.", *touches, "Done.")
    ert(FILE, "a-caller-can-observe-and-approve", project)


def test_a_snapshot_is_history(home, model, project):
    ert(FILE, "a-snapshot-is-history", project)
    replayed = model.messages("user")[0]["content"]
    assert re.search("^The prompt.*as it was.*attached", replayed, re.S)
    assert "as it became" not in json.dumps(model.requests)


def test_the_project_check_example_runs(home, project):
    (project / "Makefile").write_text("check:\n\t@echo All is well\n")
    (project / ".magent/actions").mkdir(parents=True)
    (project / ".magent/actions/check.el").write_text(example("my-project-check"))
    ert(FILE, "the-project-check-example-runs", project)


def test_the_review_example_runs_in_agent_shell(home, model, project, tmp_path):
    needs("agent-shell")
    stage(project)
    source = example("my-magent-review").replace("/path/to/project", str(project))
    (tmp_path / "example.el").write_text(source)
    model.will("Nothing to fix")
    ert(FILE, "the-review-example-runs-in-agent-shell", project, EXAMPLE=tmp_path / "example.el")
    request = model.requests[0]
    offered = {tool["function"]["name"] for tool in request["tools"]}
    assert offered == {"read_file", "grep", "bash", "read_tool_output"}
    assert re.search(
        r"hello\.txt.*Additional instruction:\nbe strict.*agent-shell-mode.*\+a changed line",
        request["messages"][-1]["content"],
        re.S,
    )


def test_an_m_x_action_asks_and_answers_in_the_open_shell(home, model, project):
    needs("agent-shell")
    model.will(call("bash", command="touch made"), "It is made.")
    ert(FILE, "an-m-x-action-asks-and-answers-in-the-open-shell", project)


def test_a_python_step_can_take_snapshots(home, model, project, tmp_path):
    source = """
from magent.actions.action import Action
from magent.editor.actions import Buffers

async def look(invocation):
    patterns = Buffers("notes"), Buffers(regexp="absent", required=False), Buffers(mode="text-mode")
    await invocation.answer(f"Look {invocation.call.options['word']}", buffers=patterns)

ACTIONS = Action("look", "Look", look, exposure=("interactive",))
"""
    folder = install(tmp_path / "site", "looker", source)
    ert(FILE, "a-python-step-can-take-snapshots", project, PYTHONPATH=folder)
    assert re.search("^Look deep.*by name.*by mode", model.messages("user")[0]["content"], re.S)
