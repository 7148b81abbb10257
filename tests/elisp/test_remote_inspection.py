"""In a TRAMP project, the Emacs tools and Doctor stay on this host."""

import contextlib

import pytest

from tests.support.driven_emacs import DrivenEmacs, lisp
from tests.support.sshd import Sshd


@pytest.fixture
def emacs(home, model, project, tmp_path):
    with (
        contextlib.closing(Sshd(tmp_path / "ssh", None)) as sshd,
        contextlib.closing(DrivenEmacs(model, tmp_path)) as running,
    ):
        running.root = f"{sshd.prefix}{project}"
        running(f"(magent-test-use-ssh {lisp(sshd.client_config)} {lisp(f'{running.root}/')})")
        yield running


def test_nothing_is_sent_to_the_projects_host(emacs, model, project):
    (project / "a.el").write_text("(defun a-one ())\n")
    (project / ".env").write_text("A=hunter2\n")
    emacs.visit(f"{emacs.root}/.env")
    emacs.visit(f"{emacs.root}/a.el")
    emacs("(switch-to-buffer (current-buffer)) (magent-test-chat) nil")
    emacs("(setq magent-test-remote-commands nil)")

    form = "(list magent-project-root (file-remote-p default-directory))"
    assert emacs.use("emacs_eval", sexp=form) == f'("{emacs.root}" nil)'
    assert "a-one" in emacs.use("emacs_read", operation="outline", target=f"{project}/a.el")
    assert "denied" in emacs.use("emacs_read", operation="outline", target=".env")
    assert "Use grep" in emacs.use("emacs_read", operation="references", target="a-one")
    emacs('(magent-test-prompt (magent-test-chat) "/doctor")')
    assert "It is remote" in model.messages("user")[0]["content"]
    assert emacs("(vconcat magent-test-remote-commands)") == []
