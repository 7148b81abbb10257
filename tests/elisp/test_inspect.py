"""The Emacs tools, against a real Emacs and a real daemon."""

import hashlib
import json
import re
import shutil

import pytest

from tests.support.emacs import ert, needs
from tests.support.model import call
from tests.support.waiting import until

CALC = """\
;;; calc.el --- Sums -*- lexical-binding: t -*-
(defun calc-twice (x) (calc-add x x))
(defvar calc-total 0)
"""


@pytest.fixture
def play(home, model, project):
    """Have the model make `calls` in the scene of that name, and return their results."""
    (project / "calc.el").write_text(CALC)

    def run(scene, *calls):
        model.will(*calls)
        ert("magent-inspect-test", scene, project)
        return model.results()

    return run


def read(operation, target=None, **more):
    return call("emacs_read", operation=operation, target=target, **more)


def edit(old, new):
    revision = hashlib.sha256(CALC.encode()).hexdigest()
    return call("edit_file", path="calc.el", old_text=old, new_text=new, expected_revision=revision)


def test_a_prompt_names_the_buffer_that_the_user_came_from(play, model, project):
    play("in-code")
    prompt = json.dumps(model.messages("user"))
    assert f"buffer='calc.el' mode=emacs-lisp-mode file='{project}/calc.el'" in prompt
    assert "line=3" in prompt and "region_lines=2-2" in prompt
    assert "calc.el" not in json.dumps(model.messages("system"))


def test_providers_and_the_projects_environment_come_with_each_prompt(play, model, project):
    show = call("bash", command="echo $FROM_ENVRC")
    assert play("providers-and-environment", show, "Done.", show) == ["ours\n", "ours\n"]
    system = model.requests[0]["messages"][0]["content"]
    first = system.index(f"Provided for Go. in calc.el, emacs-lisp-mode, of {project}")
    assert first < system.index("Provided last")


def test_facts_come_from_the_origin_buffer_and_hold_no_values(play, model):
    expected = [
        (read("list_buffers"), '(:name "calc.el" :file'),
        (read("buffer_info", "./calc.el"), ":point-min 1"),
        (read("buffer_info", "nothing"), "buffer_not_found"),
        (read("current_context"), ":region-lines (2 2)"),
        (read("project_info"), ":root"),
        (read("symbol_info", "my-password"), ':variable-documentation "The password."'),
        (read("symbol_info", "forward-word"), ":function t :command t"),
        (read("symbol_info", "(kill-emacs)"), ":bound nil"),
        (read("symbol_info"), "needs a target"),
        (read("key_binding", "C-c t"), ":binding forward-word"),
        (read("key_binding", "C-c k"), ":binding <macro>"),
        (read("hook_members", "before-save-hook"), "(<lambda> delete-trailing-whitespace t)"),
        (read("hook_members", "my-password"), "is not a hook"),
        (read("outline"), "calc-twice (line 2)"),
        (read("diagnostics"), "nothing is known"),
        (read("buffer_text"), "Use read_file"),
    ]
    results = play("facts", *(each for each, _ in expected))
    for (_, text), result in zip(expected, results, strict=True):
        assert text in result
    assert b"hunter2" not in model.bodies[-1]


def test_xref_finds_code_and_leaves_out_forbidden_files(play, project):
    (project / "other.el").write_text(";;; -*- lexical-binding: t -*-\n\n(defun calc-add (a b))\n")
    (project / ".env.el").write_text('(calc-add "hunter2")\n')
    definitions, references, outside = play(
        "loaded-code",
        read("definitions", "calc-add"),
        read("references", "calc-add", buffer="calc.el", line=2),
        read("definitions", "find-file"),
    )
    assert definitions == "other.el:3: (defun calc-add)"
    assert sorted(row.split(": ")[0] for row in references.splitlines()) == [
        "calc.el:2",
        "other.el:3",
    ]
    assert "/files.el" in outside and "defun" not in outside


def test_a_log_is_read_from_its_end_and_can_be_paged(play):
    end, start = play(
        "a-long-build",
        read("buffer_text", "*compilation*"),
        read("buffer_text", "*compilation*", line=2),
    )
    assert end.endswith("step 5000\n") and "-5000 total_lines=5000]\nstep " in end
    assert start.startswith("[lines=2-") and "]\nstep 2\nstep 3\n" in start
    assert max(len(end), len(start)) < 8100


def test_no_buffer_gives_away_what_read_file_would_refuse(play, home, model, project):
    (project / ".env").write_text("DATABASE=hunter2-env\n")
    (project / "other.env").write_text("(defun hunter2-linked ())\n")
    (project / "link.txt").symlink_to("other.env")
    (project / ".authinfo").write_text("machine example.org login me password hunter2-auth\n")
    refused = [".env", "view", "link.txt", ".authinfo", "notes", "*Occur*", "*diff*", "status"]
    refused += [" *hidden*", " *Minibuf-0*"]
    calls = [read(each, name) for name in refused for each in ("buffer_text", "outline")]
    calls += [read("diagnostics", ".env"), read("references", "DATABASE", buffer="view")]
    shown = [read("buffer_text", name) for name in ("*compilation*", "*Messages*", "pasted")]
    *denials, build, messages, pasted, listing = play(
        "secrets-everywhere", *calls, *shown, read("buffer_text", "project")
    )
    assert [each[:14] for each in denials] == ["Error (denied)"] * len(calls)
    assert "main.c:3: unexpected token" in build
    assert "Logged in with <redacted:file>" in messages
    assert "copied <redacted:file> here" in pasted
    assert "calc.el" in listing
    stored = b"".join(path.read_bytes() for path in home.glob("ledger.sqlite*"))
    for secret in (b"hunter2", b"secret-test-key"):
        assert secret not in model.bodies[-1] + stored


def test_other_buffers_are_shared_only_with_approval(play, project):
    (project.parent / "outside.el").write_text("(defun hunter2 ())")
    results = play(
        "refusing-to-share", read("buffer_text", "*mail*"), read("outline", "outside.el")
    )
    assert [each[:16] for each in results] == ["Error (rejected)"] * 2


def test_an_edit_that_breaks_an_elisp_file_returns_flymakes_error(play):
    edited, listed = play(
        "flymake-in-a-hidden-buffer", edit("total 0)", "total 0"), read("diagnostics", "calc.el")
    )
    assert "error: End of file during parsing" in edited
    assert "error: End of file during parsing" in listed


def test_a_checker_that_never_answers_does_not_pass_for_a_clean_file(play):
    (result,) = play("a-checker-that-never-answers", edit("total 0)", "total 1)"))
    assert result.endswith("Emacs has reported no new problems so far.")


def test_an_unchecked_edit_says_nothing_of_problems(play):
    (result,) = play("in-code", edit("total 0)", "total 0"))
    assert "revision=" in result and "problems" not in result


def test_the_child_emacs_is_fresh_and_harms_nothing(play, project):
    results = play(
        "in-code",
        call("emacs_eval", sexp='(list (get-buffer "calc.el") "é😀" default-directory) ; note'),
        call("emacs_eval", sexp='(progn (princ "said") (getenv "TEST_KEY"))'),
        call("emacs_eval", sexp="(kill-emacs)"),
        call("emacs_eval", sexp="(while t)", timeout=1),
        call("emacs_eval", sexp="(car 1)"),
        call("emacs_eval", sexp="1 2"),
        call("emacs_eval", sexp='(read-string "Well? ")'),
    )
    assert results[:2] == [f'(nil "é😀" "{project}/")', "nil\n[output]\nsaid"]
    problems = ["no value", "Stopped after 1 s", "listp, 1", "exactly one form", "eval_error"]
    for problem, result in zip(problems, results[2:], strict=True):
        assert result.startswith("Error") and problem in result


def test_live_evaluation_runs_in_the_origin_buffer_and_asks_every_time(play):
    forms = [
        '(progn (goto-char 1) (insert ";; hi") (buffer-name))',
        "(car 1)",
        "(progn (setq quit-flag t) (while t (ignore)))",  # what C-g does
        "(let ((x (list 1))) (setcar x x))",
    ]
    name, error, quit, circular, slow = play(
        "live-evaluation",
        *(call("emacs_eval_live", sexp=form) for form in forms),
        call("emacs_eval_live", sexp="(sleep-for 60)", timeout=1),
    )
    assert name == '"calc.el"'
    assert error.startswith("Error (eval_error)") and "listp, 1" in error
    assert quit.startswith("Error (quit)")
    assert circular == "(#0)"
    assert slow.startswith("Error (timeout)")


def test_a_frozen_emacs_fails_the_call_and_does_not_run_it_later(play, project):
    def thaw(body):
        (project / "thaw").touch()
        return "Done."

    form = call("emacs_eval_live", sexp="(set 'ran t)", timeout=0.1)
    (result,) = play("frozen-before-the-request", form, thaw)
    assert result.startswith("Error (editor_busy)")


async def test_an_emacs_that_dies_fails_the_call(home, model, project):
    model.will(call("emacs_eval_live", sexp="(kill-emacs 0)"))
    ert("magent-inspect-test", "just-a-chat", project)
    await until(lambda: model.results())
    assert model.results()[0].startswith("Error (editor_gone)")


def test_flycheck_reports_on_an_edit(play):
    needs("flycheck")
    (result,) = play("flycheck", edit("total 0)", "total (1+ unheard-of))"))
    assert re.search("line 3: warning: .*free variable .unheard-of", result), result


@pytest.mark.skipif(not shutil.which("pylsp"), reason="needs pylsp with pyflakes")
def test_eglot_answers_for_definitions_references_and_edits(play, project):
    (project / "lib.py").write_text("def add(a, b):\n    return a + b\n")
    (project / "main.py").write_text(main := "from lib import add\n\nprint(add(1, 2))\n")
    change = {"old_text": "2)", "new_text": "two)"}
    revision = hashlib.sha256(main.encode()).hexdigest()
    definitions, references, outline, edited = play(
        "eglot",
        read("definitions", "add", line=3),
        read("references", "add"),
        read("outline", "lib.py"),
        call("edit_file", path="main.py", expected_revision=revision, **change),
    )
    assert definitions == "lib.py:1: def add(a, b):"
    assert "main.py:3: print(add(1, 2))" in references
    assert "add (line 1)" in outline
    assert "undefined name 'two'" in edited
