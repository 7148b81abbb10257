"""A compiled Emacs that draws in a terminal, so that redisplay counts in what is timed."""

import contextlib
import functools
import json
import os
import pty
import subprocess
import threading
from pathlib import Path

from tests.support.acp import MAGENT
from tests.support.data import ROOT
from tests.support.driven_emacs import lisp
from tests.support.emacs import BATCH, EMACS

_LIBRARIES = ("websocket", "acp", "shell-maker", "agent-shell")
# Nothing compiles beside the work. Garbage is left until the timing starts, to save time.
_SETTINGS = "(setq native-comp-jit-compilation nil gc-cons-threshold most-positive-fixnum)"
_SECONDS = 300


def on_a_screen(file, form, home, project, **variables):
    """The value of `form`, by way of JSON, once `file` is loaded."""
    report, (ours, theirs) = home / "report.json", pty.openpty()
    places = [word for place in _load_path() for word in ("-L", place)]
    start = f"""(progn (setq magent-program '({lisp(MAGENT)}))
                       (magent-bench-report {lisp(report)} (lambda () {form})))"""
    threading.Thread(target=_drain, args=(ours,), daemon=True).start()
    with open(theirs, "rb") as terminal:
        subprocess.run(
            [EMACS, "-Q", "-nw", "--eval", _SETTINGS, *places, "-l", file, "--eval", start],
            cwd=project,
            env=os.environ | {"TERM": "vt100", "LINES": "50", "COLUMNS": "160"} | variables,
            stdin=terminal,
            stdout=terminal,
            start_new_session=True,
            preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),  # makes it Emacs's own
            timeout=_SECONDS,
            check=True,
        )
    outcome = json.loads(report.read_text())
    assert "failure" not in outcome, outcome["failure"]
    return outcome["value"]


def _drain(terminal):
    with contextlib.suppress(OSError):  # Emacs has gone
        while os.read(terminal, 65536):
            pass
    os.close(terminal)


@functools.cache
def _load_path():
    """Magent and its libraries are compiled, as a package manager would leave them."""
    names = " ".join(map(lisp, _LIBRARIES))
    form = f"(dolist (name '({names})) (princ (locate-library name)) (terpri))"
    found = subprocess.check_output([*BATCH, "--eval", form], text=True).splitlines()
    sources = [ROOT / "elisp", *(Path(file).parent for file in found if file.endswith(".el"))]
    return [*map(_compiled, sources), ROOT / "tests/elisp", ROOT / "bench"]


def _compiled(source):
    folder = ROOT / ".bench_cache" / source.name
    files = sorted(set(source.glob("[a-z]*.el")) - set(source.glob("*-test.el")))
    stamp = folder / "sources"
    versions = repr([EMACS, *((str(file), file.stat().st_mtime) for file in files)])
    if not stamp.exists() or stamp.read_text() != versions:
        folder.mkdir(parents=True, exist_ok=True)
        form = f"""(setq byte-compile-warnings nil byte-compile-dest-file-function
                     (lambda (file) (format "%s/%s.elc" {lisp(folder)} (file-name-base file))))"""
        subprocess.run([*BATCH, "--eval", form, "-f", "batch-byte-compile", *files], check=True)
        stamp.write_text(versions)
    return folder
