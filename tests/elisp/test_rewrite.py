import re
import threading

import pytest

from tests.support.definitions import prompt
from tests.support.emacs import ert
from tests.support.model import Reply

FOLDED = "```elisp\n(defun two ()\n  2)\n```"


@pytest.fixture
def play(home, model, project):
    model.script = lambda body: FOLDED
    return lambda test, **variables: ert("magent-rewrite-test", test, project, **variables)


def test_unsaved_text_is_rewritten_with_no_chat_and_undone_in_one_step(play, model):
    play("accepting-is-one-undo-step")
    assert (
        "Fold it" in prompt(model) and "(+ 1 1)" in prompt(model) and "defun one" in prompt(model)
    )
    assert not model.requests[-1].get("tools")


def test_it_streams_and_rejecting_stops_the_model(play, model, project):
    model.will(Reply("```\n(defun two", hang=True))
    tell = lambda: model.hung_up.wait(60) and (project / "hung-up").touch()  # noqa: E731
    threading.Thread(target=tell, daemon=True).start()
    play("it-streams-and-rejecting-stops-it")


def test_typing_elsewhere_is_kept(play):
    play("typing-elsewhere-is-kept")


def test_a_change_inside_is_never_overwritten(play, model):
    play("a-change-inside-is-never-overwritten")
    assert "'(+ 1 1)" in prompt(model) and "last-attempt" not in prompt(model)


def test_asking_again_from_the_diff_sends_the_last_attempt(play, model):
    model.will(FOLDED.replace("2", "3"))
    play("the-diff-has-the-same-keys-and-gives-its-window-back")
    assert all(text in prompt(model) for text in ("Fold it", "Not three", "  3)"))


def test_a_reply_that_was_cut_off_cannot_be_accepted(play, model):
    model.will(Reply("```\n(defun two", finish="length"))
    play("a-failure-shows-and-changes-nothing")


def test_a_credential_is_masked_and_put_back(play, model):
    token = "ghp_" + "a1B2" * 9
    model.script = lambda body: '(vector "{}")'.format(
        re.search("<masked:token:.*?>", body["messages"][-1]["content"])[0]
    )
    play("a-region-keeps-its-credential", SAMPLE=token)
    assert token not in str(model.requests)


def test_a_forbidden_file_is_not_sent(play, model, configure):
    configure('permissions.read = { "calc.el" = "deny" }')
    play("a-forbidden-file-is-not-sent")
    assert not model.requests


def test_it_runs_as_an_action(play):
    play("it-is-an-action")
