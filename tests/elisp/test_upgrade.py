import subprocess

import pytest

from tests.support.driven_emacs import lisp
from tests.support.emacs import BATCH, needs


def write_package(file, version, requires="()"):
    file.parent.mkdir(exist_ok=True)
    name = file.stem.partition("-")[0]
    file.write_text(
        f";;; {name}.el --- A package -*- lexical-binding: t -*-\n;; Version: {version}\n"
        f";; Package-Requires: {requires}\n;;; {name}.el ends here\n"
    )


@pytest.mark.parametrize(("offered", "kept"), [("2", "magent-2"), ("1", "magent-1")])
def test_an_upgrade_fetches_what_it_needs_or_leaves_the_old_package(tmp_path, offered, kept):
    needs()
    old, new, archive, installed = (tmp_path / name for name in ("old", "new", "archive", "elpa"))
    write_package(old / "magent.el", "1")
    write_package(new / "magent.el", "2", '((helper "2"))')
    write_package(archive / f"helper-{offered}.el", offered)
    (archive / "archive-contents").write_text(f'(1 (helper . [({offered}) nil "A" single]))')
    form = f"""(progn (require 'magent-install)
                      (setq package-user-dir {lisp(installed)} package-check-signature nil
                            package-archives '(("near" . {lisp(archive)}))
                            magent-program '("sh" "-c" "echo $0" {lisp(new)}))
                      (package-install-file {lisp(old)})
                      (magent-upgrade))"""
    ended = subprocess.run([*BATCH, "--eval", form], capture_output=True, text=True, timeout=60)
    assert [folder.name for folder in installed.glob("magent-*")] == [kept], ended.stderr
    assert (ended.returncode == 0) == (installed / "helper-2").exists() == (offered == "2")
