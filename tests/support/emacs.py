"""Runs ERT tests from tests/elisp in a real Emacs."""

import functools
import os
import shutil
import subprocess

import pytest

from tests.support.acp import MAGENT
from tests.support.data import ROOT

EMACS = os.environ.get("EMACS") or shutil.which("emacs")
BATCH = [EMACS, "-Q", "--batch", "-L", ROOT / "elisp", "-L", ROOT / "tests/elisp"]


@functools.cache
def _can_load(feature):
    form = f'(progn (require \'{feature}) (kill-emacs (if (version< emacs-version "29.1") 1 0)))'
    return EMACS and not subprocess.run([*BATCH, "--eval", form], capture_output=True).returncode


def needs(*features):
    """Skip unless Emacs can load these real packages. EMACSLOADPATH says where they are."""
    if not _can_load("websocket"):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs Emacs 29.1 with websocket.el; set EMACS and EMACSLOADPATH")
    for feature in features:
        if not _can_load(feature):
            pytest.skip(f"Emacs cannot load {feature}; put it on EMACSLOADPATH")


def ert(file, test, folder, **variables):
    """Run the one test named `test` in `folder`. The Emacs starts its own daemon."""
    needs()
    form = f"""(progn (setq magent-program '("{MAGENT}"))
                      (ert-get-test '{test})
                      (ert-run-tests-batch-and-exit '{test}))"""
    result = subprocess.run(
        [*BATCH, "-l", file, "--eval", form],
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=100,
    )
    assert result.returncode == 0, result.stderr.decode(errors="replace")[-6000:]
