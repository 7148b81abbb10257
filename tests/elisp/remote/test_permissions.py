SETTINGS = """
permissions.bash = { "cat *" = "allow" }
hooks.after_edit = [{ command = 'echo "$SSH_CONNECTION" > "$MAGENT_FILE.hooked"' }]
"""
TRUST = """(let ((magent-project-root-function (lambda () magent-test-root)))
             (fset 'yes-or-no-p #'always)
             (magent-trust-project))"""
QUESTIONS = "(magent-test-questions)"


def test_trust_guards_and_hooks_use_the_projects_host(emacs, project):
    (project / ".magent").mkdir()
    (project / ".magent/config.toml").write_text(SETTINGS)
    (project / "a.txt").write_text("old")
    (project / "link").symlink_to(".env")
    emacs.use("bash", command="cat a.txt")
    assert emacs(QUESTIONS) == 1
    assert emacs(TRUST)
    assert emacs.use("bash", command="cat a.txt").startswith("old\n")
    assert emacs(QUESTIONS) == 1
    emacs.use("bash", command="cat link")
    assert emacs(QUESTIONS) == 2
    emacs.edit(project / "a.txt", "old", "new")
    assert (project / "a.txt.hooked").read_text().startswith("127.0.0.1")
