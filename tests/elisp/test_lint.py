import re
import subprocess

from tests.support.data import ROOT
from tests.support.emacs import BATCH, needs

SOURCES = sorted((ROOT / "elisp").glob("*.el"))
# There is no homepage, no archive is fetched, and package-lint 0.16 is older than Emacs 29.
EXCUSED = "Homepage or URL|is not installable|uninstallable in all released"


def emacs_says(form, *files):
    needs()
    result = subprocess.run([*BATCH, "--eval", form, *files], capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def test_each_file_compiles_alone_without_a_warning(tmp_path):
    form = f"""(progn (setq byte-compile-dest-file-function (lambda (_) "{tmp_path}/out.elc"))
                 (batch-byte-compile))"""
    said = {source.name: emacs_says(form, source) for source in SOURCES}
    assert said == dict.fromkeys(said, (0, ""))


def test_checkdoc_is_silent():
    # The verb check objects to any "runs" or "holds" in a first line. Emacs 31 turns it off.
    form = """(progn (setq checkdoc-verb-check-experimental-flag nil)
                     (mapc #'checkdoc-file command-line-args-left) (kill-emacs))"""
    assert emacs_says(form, *SOURCES) == (0, "")


def test_package_lint_is_silent():
    needs("package-lint")
    form = f"""(progn (require 'package-lint)
                      (setq package-lint-main-file "{ROOT}/elisp/magent.el")
                      (dolist (file command-line-args-left)
                        (with-current-buffer (find-file-noselect file)
                          (pcase-dolist (`(,line ,_ ,_ ,text) (package-lint-buffer))
                            (princ (format "finding %s:%d: %s\\n" (buffer-name) line text)))))
                      (kill-emacs))"""
    status, said = emacs_says(form, *SOURCES)
    findings = re.findall("^finding (.*)", said, re.M)
    assert status == 0, said
    assert [each for each in findings if not re.search(EXCUSED, each)] == []
