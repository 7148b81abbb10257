"""The list of sessions in a real Emacs with redisplay, among many stored and many live ones."""

import contextlib
import json
import sys
import time

import trio

from bench.harness import print_table, scratch
from bench.ledger import add_session
from magent.config.paths import find_paths
from magent.ledger.store import Store
from tests.support.daemon import Daemon
from tests.support.driven_emacs import lisp
from tests.support.model import call
from tests.support.tmux_emacs import TmuxEmacs
from tests.support.waiting import until

# A pause is how late a timer of 5 ms comes. The list is open once its rows are on the screen.
FORMS = """
(defun bench-run ()
  (interactive)
  (let ((longest 0) (last (float-time)) (busiest 0) (spent (current-cpu-time)) (redraws 0) opens)
    (run-with-timer 0 0.005
                    (lambda ()
                      (setq longest (max longest (- (float-time) last))
                            last (float-time)
                            busiest (max busiest (float-time (time-subtract (current-cpu-time)
                                                                            spent)))
                            spent (current-cpu-time))))
    (dotimes (_ 5)
      (magent-board-want 0)
      (sit-for 1)
      (let ((began (float-time)))
        (magent-sessions)
        (while (< (length tabulated-list-entries) {shown}) (accept-process-output nil 0.002))
        (redisplay t)
        (push (- (float-time) began) opens))
      (kill-buffer))
    (magent-sessions)
    (add-hook 'magent-board-changed-hook (lambda () (setq redraws (1+ redraws))))
    (dotimes (_ 100) (forward-line) (sit-for 0.1))
    (write-region (json-serialize (vector (car (last opens)) (nth 2 (sort opens #'<))
                                          longest busiest redraws))
                  nil {report})))"""


def script(body):
    """Each session thinks for two seconds and runs a command for two, so its row keeps changing."""
    time.sleep(2)
    return call("bash", command=f"sleep 2.{len(body['messages']):03}")


async def measure(home, project, live, shown):
    daemon, report = Daemon(home), project / "report"
    forms = FORMS.format(shown=shown, report=lisp(report))
    async with daemon.connect() as client:
        for number in range(live):
            await client.begin_prompt(await client.new_session(project), f"Task {number}")
        with contextlib.closing(TmuxEmacs(project, forms)) as emacs:
            await trio.to_thread.run_sync(emacs.see, rf"Magent\[{live}\*\]")
            emacs.press("M-x")
            emacs.enter("bench-run")
            return json.loads(await until(lambda: report.exists() and report.read_text(), 120))


def main(stored=10_000, live=50):
    with scratch(script, "generate_titles = false\nbypass_permission = true") as (home, project):
        with contextlib.closing(Store(find_paths(home).ledger)) as store:
            for _ in range(stored):
                add_session(store, project, 1)
        *seconds, redraws = trio.run(measure, home, project, live, min(100, stored + live))
    print_table(
        ["Sessions", "First open, ms", "Median", "Longest pause", "In CPU time", "Redraws"],
        [(f"{stored:,} stored, {live} live", *(each * 1000 for each in seconds), redraws)],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
