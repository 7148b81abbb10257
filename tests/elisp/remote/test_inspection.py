"""In a TRAMP project, the Emacs tools and Doctor stay on this host."""


def test_nothing_is_sent_to_the_projects_host(emacs, model, project, sshd, seen):
    root = f"{sshd.prefix}{seen}"
    (project / "a.el").write_text("(defun a-one ())\n")
    (project / ".env").write_text("A=hunter2\n")
    emacs.visit(f"{root}/.env")
    emacs.visit(f"{root}/a.el")
    emacs("(switch-to-buffer (current-buffer)) (magent-test-chat) nil")
    emacs("(setq magent-test-remote-commands nil)")

    form = "(list magent-project-root (file-remote-p default-directory))"
    assert emacs.use("emacs_eval", sexp=form) == f'("{root}" nil)'
    assert "a-one" in emacs.use("emacs_read", operation="outline", target=f"{seen}/a.el")
    assert "denied" in emacs.use("emacs_read", operation="outline", target=".env")
    assert "Use grep" in emacs.use("emacs_read", operation="references", target="a-one")
    emacs('(magent-test-prompt (magent-test-chat) "/doctor")')
    assert "It is remote" in model.messages("user")[0]["content"]
    assert emacs("(vconcat magent-test-remote-commands)") == []
