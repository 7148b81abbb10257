import json
import subprocess

import pytest

from tests.support.emacs import BATCH, ert, needs
from tests.support.model import call

FILE = "magent-chat-test"


@pytest.fixture
def shell(home, project):
    needs("agent-shell")
    (project / "calc.el").write_text("(defun calc-twice (x) (+ x x))\n(defvar calc-total 0)\n")
    return lambda test: ert(FILE, test, project)


def test_turning_the_mode_on_loads_and_starts_nothing_else():
    needs()
    form = """(let ((before features))
                (require 'magent) (magent-mode) (magent-mode-indicator)
                (dolist (each features) (unless (memq each before) (print each)))
                (mapc #'print (append (process-list) timer-list)))"""
    said = subprocess.check_output([*BATCH, "--eval", form], text=True).split()
    # Those two only expand macros, which compiled code does not do.
    loaded = set(said) - {"easy-mmode", "pcase"}
    assert loaded == {"magent", "magent-defaults", "magent-options", "magent-mode"}


def test_every_key_and_menu_entry_is_a_command(home, project):
    ert(FILE, "every-key-and-menu-entry-is-a-command", project)


def test_commands_send_prompts_from_a_file(shell, model):
    shell("commands-send-prompts-from-a-file")
    first, symbol, region, problem, command = (m["content"] for m in model.messages("user"))
    assert first.startswith("First.") and "buffer='calc.el'" in first
    assert symbol.startswith("Explain `calc-twice` (")
    assert (
        region.startswith("Why?") and "line 1:\n```\n(defun calc-twice (x) (+ x x))\n```" in region
    )
    assert problem.startswith("Fix this.") and "line 1:\n```\nerror: Too short" in problem
    assert "the sum" in command and not command.startswith("/")


def test_chosen_skills_apply_once(shell, model, project):
    for name in ("tidy", "neat"):
        skill = project / f".magent/skills/{name}/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: {name}\ndescription: Tidies.\n---\nSweep the floor.\n")
    shell("chosen-skills-apply-once")
    used = ["Sweep the floor" in json.dumps(request["messages"][-1]) for request in model.requests]
    assert used == [True, False, True, False]


def test_the_indicator_follows_the_turn(shell, model):
    model.will(call("bash", command="sleep 60"))
    shell("the-indicator-follows-the-turn")


def test_a_prompt_sent_during_a_turn_is_queued(shell, model):
    model.will("One done.", "Both done.")
    shell("a-prompt-sent-during-a-turn-is-queued")
    assert [each["content"][:5] for each in model.messages("user")] == ["First", "Secon"]
