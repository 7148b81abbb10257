"""Under pytest there is neither input nor a terminal, so these give Magent both."""

import os
import pty
import subprocess
import sys

from tests.support.acp import MAGENT
from tests.support.model import call

TAKE_TERMINAL = """
import fcntl, os, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.execv(sys.argv[1], sys.argv[1:])
"""


def run_on_a_terminal(project):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", TAKE_TERMINAL, MAGENT, "run", "--yes", "Go."]
    with os.fdopen(ours), os.fdopen(theirs) as terminal:
        subprocess.run(
            command, cwd=project, stdin=terminal, start_new_session=True, timeout=60, check=True
        )


def test_a_command_never_gets_magents_own_input(home, model, project):
    model.will(call("bash", command="test /dev/stdin -ef /dev/null && echo null"))
    run_on_a_terminal(project)
    assert model.results() == ["null\n"]


def test_a_command_has_no_terminal_and_no_pager(home, model, project, monkeypatch):
    monkeypatch.setenv("GIT_PAGER", "less")
    model.will(call("bash", command="git var GIT_PAGER; { : </dev/tty; } 2>/dev/null || echo none"))
    run_on_a_terminal(project)
    assert model.results() == ["cat\nnone\n"]
