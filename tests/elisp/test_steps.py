import contextlib

import pytest

from tests.support.driven_emacs import DrivenEmacs, lisp

TWO_STEPS = """(magent-test-run (magent-workflow-agent-turn "Think" "First prompt")
                                (magent-workflow-answer "Tell" "Second prompt"))"""


@pytest.fixture
def emacs(home, model, project):
    with contextlib.closing(DrivenEmacs(model, project)) as running:
        running(f"(require 'magent-test-action) (cd {lisp(project)}) nil")
        yield running


def test_context_providers_get_each_steps_prompt(emacs, model):
    provide = """(lambda (prompt &rest _) (magent-test-note prompt) (concat "About " prompt))"""
    emacs(f"(add-hook 'magent-context-provider-functions {provide}) {TWO_STEPS} nil")
    assert emacs("(vconcat magent-test-trail)") == ["First prompt", "Second prompt"]
    assert b"About First prompt" in model.bodies[0] and b"About Second prompt" in model.bodies[1]


def test_the_viewer_has_every_step_with_its_prompt(emacs):
    recorded = emacs(f"{TWO_STEPS} (magent-test-recorded)")
    assert "prompt: First prompt" in recorded and "prompt: Second prompt" in recorded


def test_a_name_that_is_no_mode_gets_a_warning(emacs):
    modes = "'(or (major pyton-mode) (major python-mode) (minor auto-fill-mode))"
    emacs(f"""(magent-test-register "a" (magent-test-workflow) :modes {modes}) nil""")
    warnings = emacs("""(with-current-buffer "*Warnings*" (buffer-string))""")
    assert warnings.count("no mode") == 1 and "pyton-mode" in warnings
