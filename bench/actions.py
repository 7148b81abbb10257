"""An Action from end to end, in a real Emacs: by slash and by M-x, beside a plain prompt."""

import json
import subprocess

from bench.harness import print_table, scratch
from tests.support.acp import MAGENT
from tests.support.emacs import BATCH
from tests.support.model import Reply

RUNS = 40
PROGRAM = f"""
(progn
  (require 'magent-test-action)
  (setq magent-program '("{MAGENT}"))
  (magent-test-register "answer" (magent-test-workflow (magent-workflow-answer "Say" "Hello"))
                        :session-policy 'current)
  (magent-test-register "both" (magent-test-workflow (magent-workflow-process "Run" '("true"))
                                                     (magent-workflow-answer "Say" "Hello")))
  (defun median-ms (label start)
    (let (times)
      (dotimes (_ {RUNS})
        (let ((began (float-time)) ended)
          (funcall start (lambda (&rest outcome)
                           (cl-assert (string-match-p "end_turn\\\\|completed"
                                                      (format "%S" outcome)))
                           (setq ended (float-time))))
          (while (not ended) (accept-process-output nil 0.0005))
          (push (* 1000 (- ended began)) times)))
      (vector label (nth (/ {RUNS} 2) (sort times #'<)))))
  (defun typing (text)
    (let ((chat (magent-test-session)))
      (lambda (done)
        (magent-session-request chat "session/prompt"
                                `((sessionId . ,(magent-session-id chat))
                                  (prompt . [((type . "text") (text . ,text))]))
                                done (lambda (failure) (message "%S" failure) (kill-emacs 1))))))
  (princ (json-serialize
          (vector (median-ms "A plain prompt" (typing "Hello"))
                  (median-ms "`/review`, in Python" (typing "/review"))
                  (median-ms "Slash, in Elisp: an answer" (typing "/answer"))
                  (median-ms "Slash, isolated: a process and an answer" (typing "/both"))
                  (median-ms "M-x, isolated: a process and an answer"
                             (lambda (done) (magent-action-run "both" :on-complete done)))))))
"""


def answer(body):
    return Reply("Done.")


def main():
    with scratch(answer, "generate_titles = false") as (_, project):
        output = subprocess.check_output([*BATCH, "--eval", PROGRAM], cwd=project, timeout=55)
    print_table(("From Emacs, with an instant model", "Median ms"), json.loads(output))


if __name__ == "__main__":
    main()
