"""The review's keys, pressed in a real Emacs. In batch mode, a `y` or `n` needs RET after it."""

import contextlib

import pytest

from tests.support.driven_emacs import DrivenEmacs, lisp
from tests.support.emacs import needs
from tests.support.family import cast, spawn
from tests.support.model import call
from tests.support.review import TEXT, changed, write
from tests.support.sshd import Sshd

TWO = changed(n5="five", n30="thirty")
REVIEW, OPEN = "*Magent review*", "M-x magent-review-changes RET"
A, B = "modified  a.txt +2 -2", "new file  b.txt +1"
FIRST, SECOND = "@@ -2,7 +2,7 @@", "@@ -27,7 +27,7 @@"


class User(DrivenEmacs):
    def __init__(self, model, folder):
        super().__init__(model, folder)
        self("(require 'magent-test-review) nil")

    def keys(self, keys):
        return self(f"(magent-test-keys {lisp(keys)})")

    def shown(self):
        return self("(magent-test-shown)")

    def see(self, text):
        self(f"(magent-test-until (string-search {lisp(text)} (magent-test-shown)))")

    def see_marks(self, marks):
        self(f"(magent-test-until (equal {lisp(marks)} (magent-test-marks)))")

    def turn(self, *replies):
        self.model.will(*replies, "Done.")
        assert self('(magent-test-prompt (magent-test-chat) "Go on.")') == "end_turn"


@pytest.fixture
def file(project):
    (project / "a.txt").write_text(TEXT)
    return project / "a.txt"


@pytest.fixture
def user(home, model, project, file):
    """In a.txt, after a turn that changed it in two places and made b.txt."""
    with contextlib.closing(User(model, project)) as emacs:
        emacs.keys("C-x C-f a.txt RET")
        emacs.turn(write(file, TWO), write(project / "b.txt", "new\n"))
        yield emacs


def test_keys_move_fold_visit_and_quit(user):
    for keys, buffer, line in [
        (OPEN, REVIEW, A),
        ("n", REVIEW, FIRST),
        ("n", REVIEW, SECOND),
        ("p", REVIEW, FIRST),
        ("M-n", REVIEW, B),
        ("M-p", REVIEW, A),
        ("TAB", REVIEW, f"{A}…"),
        ("n", REVIEW, B),
        ("p TAB n TAB", REVIEW, f"{FIRST}…"),
        ("C-n", REVIEW, SECOND),
        ("<backtab>", REVIEW, f"{A}…"),
        ("C-n", REVIEW, f"{B}…"),
        ("<backtab> M-p RET", "a.txt", "five"),
        ("C-x o n n RET", "a.txt", "thirty"),
        ("C-x o C-u 7 C-n RET", "a.txt", "line 32"),
        ("C-x o g", REVIEW, " line 32"),
        ("?", REVIEW, " line 32"),
    ]:
        assert user.keys(keys) == [buffer, line, 2], keys
    assert user(
        '(with-current-buffer "*Help*" (and (string-search "take-back" (buffer-string)) t))'
    )
    assert user.keys("q")[0] != REVIEW
    assert not user('(buffer-local-value \'buffer-read-only (get-buffer "a.txt"))')


def test_judging_goes_on_to_the_next_hunk_and_is_taken_back(user, file, project):
    assert user.keys(f"{OPEN} n a") == [REVIEW, SECOND, 2]
    assert user.keys("k") == [REVIEW, B, 2]
    assert file.read_text() == changed(n5="five")
    assert user('(with-current-buffer "a.txt" (unless (buffer-modified-p) (buffer-string)))') == (
        file.read_text()
    )
    assert user.keys("k")[0] == REVIEW and "Nothing to review" in user.shown()
    assert not (project / "b.txt").exists()
    assert user.keys("u u C-/")[0] == REVIEW
    assert file.read_text() == TWO and "+five" in user.shown() and B in user.shown()
    assert user.keys("A")[0] == REVIEW and "Nothing to review" in user.shown()
    assert user.keys("u K y RET")[0] == REVIEW and "Nothing to review" in user.shown()
    assert file.read_text() == TEXT


def test_unsaved_edits_are_shown_and_saved_only_with_consent(user, file):
    user.keys("M-< mine RET")
    assert user.keys(f"{OPEN} n RET") == ["a.txt", "five", 2]
    user.keys("C-x o")
    assert "with your unsaved edits" in user.shown() and "+mine" not in user.shown()
    with pytest.raises(AssertionError, match="Nothing was rejected"):
        user.keys("k n RET")
    assert file.read_text() == TWO
    assert user.keys("k y RET")[0] == REVIEW
    assert file.read_text() == "mine\n" + changed(n30="thirty")


def test_undoing_many_files_still_goes_by_way_of_their_buffers(user, project, file):
    user.turn(call("bash", command="seq 20 | xargs touch; echo more | tee -a a.txt b.txt"))
    user.keys("C-x C-f b.txt RET")
    user('(with-current-buffer "b.txt" (let (create-lockfiles) (insert "mine")))')
    user('(magent-test-prompt (magent-test-chat) "/undo")')
    assert user('(with-current-buffer "a.txt" (buffer-string))') == file.read_text() == TWO
    assert (project / "b.txt").read_text() == "new\nmore\n" and not (project / "20").exists()


def test_rejecting_the_users_own_edit_asks_first(user, file):
    user.keys(f"M-g g 5 RET my SPC C-x C-s {OPEN}")
    assert user.keys("n")[1] == f"{FIRST} with your edits"
    with pytest.raises(AssertionError, match="Nothing was rejected"):
        user.keys("k n RET")
    user.keys("k y RET")
    assert file.read_text() == changed(n30="thirty")


def test_the_review_follows_the_work_and_keeps_the_users_place(user, file):
    user.keys(f"{OPEN} n n C-n")
    user.turn(write(file, changed(TWO, n15="fifteen")))
    user.see("+fifteen")
    assert user.keys("C-a") == [REVIEW, " line 27", 2]


def test_ediff_takes_a_change_out_and_comes_back(user, file):
    assert user.keys(f"{OPEN} e")[0] == "*Ediff Control Panel*"
    assert user('(with-current-buffer "a.txt (before)" (buffer-string))') == TEXT
    user.keys("n a w b")
    assert user.keys("q y RET g") == [REVIEW, "modified  a.txt +1 -1", 2]
    assert file.read_text() == changed(n30="thirty") and not user('(get-buffer "a.txt (before)")')


def test_verdicts_and_comments_outlast_emacs_and_the_daemon(user, model, project):
    needs("agent-shell")
    assert user.keys(f"{OPEN} n a c Why? RET") == [REVIEW, SECOND, 2]
    user("(magent-test-stop-daemon) nil")
    with contextlib.closing(User(model, project)) as later:
        later.keys(f"{OPEN} M-n c Drop SPC it. RET")
        assert "+five" not in later.shown() and "# Why?" in later.shown()
        model.will("Understood.")
        assert later.keys("C-c C-c")[0].startswith("Magent")
        later.see("Understood.")
        assert "Why?" in (sent := str(model.messages("user")[-1]))
        assert all(text in sent for text in ("a.txt:30", "+thirty", "b.txt", "Drop it."))
        later.keys(OPEN)
        assert B in later.shown() and "Why?" not in later.shown()


def test_code_that_a_comment_quotes_attaches_no_file(user, model, project):
    needs("agent-shell")
    (project / ".env").write_text("WORD=hush\n")
    user.turn(write(project / "b.txt", "see @.env now\n"))
    user("(magent-session-close (magent-test-chat)) nil")
    model.will("Understood.")
    user.keys(f"{OPEN} M-n n c Why? RET C-c C-c")
    user.see("Understood.")
    assert "+see @.env now" in (sent := str(model.messages("user")[-1])) and "hush" not in sent


def test_marks_follow_typing_and_their_keys_judge_at_point(user, file):
    user.see_marks("~five;~thirty;")
    assert user.keys("M-< mine RET C-c = n") == ["a.txt", "five", 1]
    assert user.keys("C-c = n") == ["a.txt", "thirty", 1]
    assert user.keys("C-c = c Why? RET C-c = p C-c = a") == ["a.txt", "five", 1]
    user.see_marks("~thirty;")
    assert user.keys("C-c = n C-c = k y RET") == ["a.txt", "line 30", 1]
    user.see_marks("")
    assert file.read_text() == "mine\n" + changed(n5="five")
    assert user.keys("C-c = u")[0] == "a.txt"
    user.see_marks("~thirty;")
    assert user.keys("C-c = =")[0] == REVIEW and "# Why?" in user.shown()
    user.keys("C-x C-f b.txt RET")
    user.see_marks("+new;")


def test_following_shows_the_agents_file_and_leaves_the_user_where_they_are(user, project):
    before = user.keys("M-x magent-follow-mode RET")
    (project / "c.txt").write_text(TEXT)
    other = "(with-selected-window (next-window) (thing-at-point 'line t))"
    user.turn(call("read_file", path="c.txt", source="disk", start_line=12))
    user(f'(magent-test-until (equal {other} "line 12\\n"))')
    user.turn(write(project / "c.txt", changed(n33="here")))
    user(f'(magent-test-until (equal {other} "here\\n"))')
    assert user.keys("C-f C-b") == [*before[:2], 2]


def test_a_childs_worktree_opens_from_its_parents_review(home, model, project, file):
    edit = call("bash", command="sed -i 's/line 5/five/' a.txt")
    cast(model, root=[spawn("a", worktree=True), call("wait_agent"), "Ready."], a=[edit])
    with contextlib.closing(User(model, project)) as user:
        user('(magent-test-prompt (magent-test-chat) "root")')
        assert user.keys(OPEN)[1].startswith("child")
        assert user.keys("RET")[:2] == [f"{REVIEW}<2>", "modified  a.txt +1 -1"]
        assert user.keys("RET")[:2] == ["a.txt", "five"] and file.read_text() == TEXT


def test_a_remote_project_is_reviewed_and_its_model_told(home, model, tmp_path, project, file):
    with (
        contextlib.closing(Sshd(tmp_path / "ssh")) as sshd,
        contextlib.closing(User(model, tmp_path)) as user,
    ):
        user.use_ssh(sshd, project)
        user.turn(write(file, TWO))
        file.write_text(changed(TWO, n20="mine"))
        user("(magent-review-session (magent-session-id (magent-test-chat))) nil")
        assert user.keys("n k RET") == ["a.txt", "thirty", 2]
        assert user("(file-remote-p (buffer-file-name (window-buffer)))") == sshd.prefix
        user.see_marks("~thirty;")
        assert file.read_text() == changed(n20="mine", n30="thirty")
        user.turn()
        assert all(text in str(model.messages()[-1]) for text in ("+mine", "rejected", "-five"))
