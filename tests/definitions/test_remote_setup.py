"""Another agent's files in a project on a real sshd."""

import contextlib

from tests.support.definitions import system, write
from tests.support.driven_emacs import DrivenEmacs, lisp
from tests.support.sshd import Sshd


def test_imports_and_commands_come_from_the_host(home, model, project, tmp_path):
    write(project / "CLAUDE.md", "@docs/rules.md @.env @nobody")
    write(project / "docs/rules.md", "IMPORTED")
    write(project / ".env", "SECRET")
    write(project / ".claude/commands/ship.md", "Ship $1.")
    with (
        contextlib.closing(Sshd(tmp_path / "ssh", None)) as sshd,
        contextlib.closing(DrivenEmacs(model, tmp_path)) as emacs,
    ):
        emacs(
            f"(magent-test-use-ssh {lisp(sshd.client_config)} {lisp(f'{sshd.prefix}{project}/')})"
        )
        assert emacs('(magent-test-prompt (magent-test-chat) "/ship it")') == "end_turn"
    assert "IMPORTED" in system(model) and b"Ship it." in model.bodies[-1]
    assert b"SECRET" not in model.bodies[-1] and b"mirrors" not in model.bodies[-1]
