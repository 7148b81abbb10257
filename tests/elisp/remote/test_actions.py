import pytest

from tests.support.emacs import needs
from tests.support.model import call

SOURCE = """
(magent-define-workflow far (_)
  (condition-case failure (magent-workflow-process "Touch" '("touch" "made"))
    (magent-action-process-error (magent-test-note (cadr failure))))
  (magent-workflow-answer "Where" "Go" :tools '(bash)))
(magent-action-register "far" :workflow #'far :session-policy 'isolated :exposure '(interactive))
"""
RUN = """(require 'magent-test-action)
         (let ((magent-project-root-function (lambda () magent-test-root))
               (default-directory magent-test-root))
           (fset 'yes-or-no-p #'always)
           (magent-action-trust-project)
           (magent-test-ending (magent-test-start "far"))
           (car magent-test-trail))"""


def test_a_remote_projects_action_uses_its_host_only_through_tools(
    emacs, configure, model, project
):
    configure("bypass_permission = true")
    (project / ".magent/actions").mkdir(parents=True)
    (project / ".magent/actions/far.el").write_text(SOURCE)
    model.will(call("bash", command="echo $SSH_CONNECTION"))
    assert "only on this host" in emacs(RUN)
    assert model.results()[0].startswith("127.0.0.1")
    assert not (project / "made").exists()


def test_doctor_asks_a_remote_buffers_host_nothing(emacs, configure, model, project):
    configure("bypass_permission = true")
    (project / "a.txt").write_text("text\n")
    model.will("All is well.")
    report = emacs(
        """(require 'magent-doctor)
           (with-current-buffer (find-file-noselect (concat magent-test-root "a.txt"))
             (setq magent-test-remote-commands nil)
             (let ((run (magent-action-run-doctor)))
               (magent-test-until (magent-action-invocation-result run))
               (magent-execution-result-content-string (magent-action-invocation-result run))))"""
    )
    assert "All is well." in report and "a.txt" in report
    assert emacs("(vconcat magent-test-remote-commands)") == []


@pytest.fixture
def chat(emacs, model, project):
    """An Emacs whose chat, in a remote project, has had a turn."""
    needs("agent-shell")
    (project / "a.txt").write_text("text\n")
    model.will("Hello.", "All is well.")
    emacs(
        """(require 'magent-test-keys)
           (find-file (concat magent-test-root "a.txt"))
           (magent-test-shell-open)
           (magent-test-submit "Hi.")
           (magent-test-shell-see "Hello.")
           (magent-test-until (eq (agent-shell-status) 'ready))
           (setq magent-test-buffer (current-buffer))
           nil"""
    )
    assert emacs("(length magent-test-connections)") > 0
    return emacs


def type_doctor(chat):
    return chat(
        """(setq magent-test-remote-commands nil magent-test-connections nil)
           (magent-test-submit "/doctor")
           (magent-test-shell-press "Send")
           (magent-test-until (eq (agent-shell-status) 'ready))
           (buffer-string)"""
    )


@pytest.mark.parametrize("is_down", [False, True])
def test_doctor_typed_in_a_remote_chat_asks_its_host_nothing(chat, sshd, model, is_down):
    if is_down:
        sshd.close()
        chat("(tramp-cleanup-all-connections) nil")
    assert "All is well." in type_doctor(chat) and "a.txt" in str(model.requests[-1])
    assert chat("(vconcat magent-test-remote-commands magent-test-connections)") == []


def test_doctor_runs_in_a_chat_that_resumes_while_its_host_is_down(chat, sshd):
    sshd.close()
    chat("(tramp-cleanup-all-connections) (magent-test-stop-daemon)")
    assert "All is well." in type_doctor(chat)
