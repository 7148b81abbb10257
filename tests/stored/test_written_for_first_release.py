"""Settings, an init file and a Python program that were written for 0.1.0. Never update them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.acp import MAGENT
from tests.support.emacs import BATCH, needs
from tests.support.model import call

WRITTEN = Path(__file__).with_name("written-for-0.1.0")


@pytest.fixture(autouse=True)
def old_settings(home, model):
    text = (WRITTEN / "config.toml").read_text()
    (home / "config.toml").write_text(text.replace("MODEL-URL", model.url))


def output_of(command, project):
    result = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_its_python_program_runs_under_its_rules_hooks_and_facts(model, project):
    model.will(
        call("write_file", path="a.txt", content="one\n", expected_revision="absent"),
        call("bash", command="rm a.txt"),
        call("bash", command="mkdir made"),
        "Worked.",
        '{"files": 1}',
    )
    assert output_of([sys.executable, WRITTEN / "program.py"], project).splitlines() == [
        "asked: bash 0 False",
        "completed Worked. True",
        "False True",
        "Count(files=1)",
        "aborted",
    ]
    assert (project / "a.txt").read_text() == "one\nformatted\n"
    assert (project / "made").is_dir() and (project / "checked").exists()
    request = model.requests[4]
    assert (request["seed"], request["max_tokens"], request["reasoning_effort"]) == (7, 2000, "low")
    assert "set up long ago" in request["messages"][0]["content"]


def test_its_workflow_runs_with_its_options(model, project):
    needs()
    model.will("thought", "Reported.")
    run = f"""(let ((magent-program '("{MAGENT}")) ended)
                (with-current-buffer (get-buffer-create "notes")
                  (insert "In the buffer.")
                  (magent-action-run "report" :argument "briefly"
                                     :on-complete (lambda (status _result) (setq ended status))))
                (while (not ended) (accept-process-output nil 0.05))
                (princ ended))"""
    command = [*BATCH, "-l", "magent", "-l", WRITTEN / "init.el", "--eval", run]
    assert output_of(command, project) == "completed"
    assert b"In the buffer." in model.bodies[0] and b"From a provider." in model.bodies[0]
    assert b"ran 3 failed called thought" in model.bodies[1] and b"briefly" in model.bodies[1]
