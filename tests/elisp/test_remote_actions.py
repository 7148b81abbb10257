# ruff: noqa: F401, F811
from tests.elisp.test_tramp import emacs, seen, sshd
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
