"""Emacs's time to draw a long answer, and many calls, in real agent-shell."""

import json
import re
import subprocess
import sys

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
CALLS = """
(let ((magent-program '({program})))
  (magent-test-shell-open)
  (dotimes (_ {turns})
    (let ((began (car (current-cpu-time))))
      (magent-test-shell-send "{calls}")
      (goto-char (point-max))
      (while (not (eq (agent-shell-status) 'ready)) (accept-process-output nil 0.1))
      (print (/ (- (car (current-cpu-time)) began) 1000.0)))))"""


def script(body):
    return Reply([ANSWER[start : start + 4] for start in range(0, len(ANSWER), 4)])


def busy(body):
    """The prompt is a number of calls to make. Every fifth comes with a remark."""
    messages = body["messages"]
    start = max(index for index, message in enumerate(messages) if message["role"] == "user")
    made = sum(message["role"] == "tool" for message in messages[start:])
    if made >= int(re.match(r"\d+", messages[start]["content"])[0]):
        return "Done."
    remark = "" if made % 5 else "Now I look *here*."
    return Reply(remark, [("glob", {"pattern": f"{len(messages)}.py"})])


def emacs_prints(form, project, **values):
    form = form.format(program=json.dumps(MAGENT), **values)
    command = [*BATCH, "-l", "magent-test-shell", "--eval", form]
    return [*map(float, subprocess.check_output(command, cwd=project, timeout=600).split())]


def main(calls=1000):
    with scratch(script, "generate_titles = false") as (_, project):
        ways = (("As Magent sends it", "nil"), ("Chunk by chunk", "t"))
        rows = [(name, *emacs_prints(FORM, project, one_by_one=each)) for name, each in ways]
    print_table(["A 20 KB answer", "Emacs's CPU time, ms"], rows)
    rows = []
    settings = f"generate_titles = false\nmax_sampling_requests = {calls + 1}"
    with scratch(busy, settings) as (_, project):
        for turns in (1, 10):
            times = emacs_prints(CALLS, project, turns=turns, calls=calls // turns)
            rows.append((f"In {turns} turns", sum(times), times[0], times[-1]))
    print_table([f"{calls} calls", "Emacs's CPU time, ms", "First turn", "Last turn"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
