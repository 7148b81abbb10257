"""Emacs's time to draw a 20 KB answer that arrives as 5,000 chunks, in real agent-shell."""

import json
import subprocess

from bench.harness import print_table, scratch
from tests.support.acp import MAGENT
from tests.support.emacs import BATCH
from tests.support.model import Reply

SECTION = "## Part\n\nSome *words* with `code`.\n\n- one\n- two\n\n```python\nprint(1)\n```\n\n"
ANSWER = (SECTION * 300)[:19_996] + " END"
# With ONE-BY-ONE, each joined update is handed to agent-shell as the chunks that it was made of.
FORM = """
(let* ((magent-program '({program}))
       (session (progn (magent-test-shell-open) magent-session-current))
       (deliver (magent-session-deliver session)))
  (when {one_by_one}
    (setf (magent-session-deliver session)
          (lambda (message)
            (let-alist message
              (if (not .params.update.messageId) (funcall deliver message)
                (dolist (piece (seq-partition .params.update.content.text 4))
                  (setf (alist-get 'text .params.update.content) piece)
                  (funcall deliver (copy-tree message))))))))
  (let ((began (car (current-cpu-time))))
    (magent-test-shell-send "Talk.")
    (while (not (and (string-search " END" (buffer-string)) (eq (agent-shell-status) 'ready)))
      (accept-process-output nil 0.1))
    (princ (/ (- (car (current-cpu-time)) began) 1000.0))))"""


def script(body):
    return Reply([ANSWER[start : start + 4] for start in range(0, len(ANSWER), 4)])


def main():
    rows = []
    with scratch(script, "generate_titles = false") as (_, project):
        for name, one_by_one in (("As Magent sends it", "nil"), ("Chunk by chunk", "t")):
            form = FORM.format(program=json.dumps(MAGENT), one_by_one=one_by_one)
            command = [*BATCH, "-l", "magent-test-shell", "--eval", form]
            rows.append((name, float(subprocess.check_output(command, cwd=project, timeout=300))))
    print_table(["A 20 KB answer", "Emacs's CPU time, ms"], rows)


if __name__ == "__main__":
    main()
