import contextlib

from tests.support.driven_emacs import DrivenEmacs


def test_undo_is_exact_whatever_a_save_hook_would_do(home, model, project):
    (file := project / "a.txt").write_text("untidy   \ntwo\n")
    with contextlib.closing(DrivenEmacs(model, project)) as emacs:
        emacs.visit(file)
        emacs("(add-hook 'before-save-hook #'delete-trailing-whitespace) nil")
        emacs.edit(file, "two", "2")
        assert file.read_text() == "untidy\n2\n"
        emacs('(magent-test-prompt (magent-test-chat) "/undo")')
        assert emacs.text() == file.read_text() == "untidy   \ntwo\n"
        assert not emacs("(buffer-modified-p)")
