"""An interactive Emacs in a tmux of its own: a test presses keys, and reads the screen."""

import re
import shutil
import subprocess
import tempfile
import time

import pytest

from tests.support.acp import MAGENT
from tests.support.data import ROOT
from tests.support.driven_emacs import lisp
from tests.support.emacs import EMACS, needs

_SETUP = f"""(progn (setq magent-program '({lisp(MAGENT)}) inhibit-startup-screen t
                          native-comp-jit-compilation nil confirm-kill-processes nil)
                    (menu-bar-mode -1) (require 'magent) (magent-mode))"""


class TmuxEmacs:
    def __init__(self, file, forms="nil"):
        needs("agent-shell")
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")
        self._folder = tempfile.TemporaryDirectory()  # a socket's name must be short
        emacs = [EMACS, "-Q", "-nw", "-L", ROOT / "elisp", "--eval", _SETUP, "--eval", forms, file]
        self._tmux("new-session", "-d", "-x", 130, "-y", 50, "env", "LC_ALL=C.UTF-8", *emacs)
        self.see(" Magent")  # before that, C-c would be a signal

    def press(self, keys):
        """`keys` are as tmux names them, such as `C-c m Enter`."""
        self._tmux("send-keys", *keys.split())

    def enter(self, text):
        self._tmux("send-keys", "-l", text)
        self.press("Enter")

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def see(self, pattern, seconds=40):
        deadline = time.monotonic() + seconds
        while not (match := re.search(pattern, screen := self.screen(), re.M)):
            assert time.monotonic() < deadline, f"{pattern!r} is not on the screen:\n{screen}"
            time.sleep(0.05)
        return match

    def see_at_cursor(self, pattern, seconds=40):
        """Wait for `pattern` in the line that the cursor is on."""
        deadline = time.monotonic() + seconds
        while True:
            row, screen = int(self._tmux("display", "-p", "#{cursor_y}")), self.screen()
            if re.search(pattern, screen.split("\n")[row]):
                return
            assert time.monotonic() < deadline, f"{pattern!r} is not in line {row}:\n{screen}"
            time.sleep(0.05)

    def quit(self):
        self.press("C-x C-c")
        deadline = time.monotonic() + 20
        while self._tmux("list-sessions", check=False):
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.05)

    def close(self):
        self._tmux("kill-server", check=False)
        self._folder.cleanup()

    def _tmux(self, *words, check=True):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/s", *words]
        ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=20)
        assert not (check and ended.returncode), ended.stderr
        return ended.stdout
