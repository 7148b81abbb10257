"""An Emacs whose project is on a real sshd."""

import contextlib

import pytest

from tests.support.driven_emacs import DrivenEmacs
from tests.support.sshd import Sshd, can_overlay


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def seen(tmp_path, project):
    """The project's path on its host. Here a decoy lies there, if mount namespaces allow one."""
    if not can_overlay():
        yield project
        return
    (decoy := tmp_path / "the app").mkdir()
    for name in ("a.txt", "AGENTS.md", "decoy.txt"):
        (decoy / name).write_text("decoy needle\n")
    before = tree(decoy)
    yield decoy
    assert tree(decoy) == before


@pytest.fixture
def sshd(tmp_path, project, seen):
    overlay = (project, seen) if seen != project else None
    with contextlib.closing(Sshd(tmp_path / "ssh", overlay)) as server:
        yield server


@pytest.fixture
def emacs(home, model, tmp_path, sshd, seen):
    with contextlib.closing(DrivenEmacs(model, tmp_path)) as running:
        running.use_ssh(sshd, seen)
        yield running
