import contextlib
import gzip
import os
import re
import socket
import subprocess

import pytest

from magent.permissions.guards.secret_names import credentials_in
from tests.support.driven_emacs import DrivenEmacs, lisp, revision
from tests.support.waiting import until


@pytest.fixture
def emacs(home, model, project):
    with contextlib.closing(DrivenEmacs(model, project)) as running:
        yield running


@pytest.fixture
def file(emacs, project):
    """A file that Emacs visits."""
    path = project / "a.txt"
    path.write_text("one\ntwo\nthree\n")
    emacs.visit(path)
    return path


def revision_in(result):
    return re.search(r"revision=(\w+)", result)[1]


def test_unsaved_text_is_read_whatever_the_narrowing(emacs, file, project):
    emacs('(insert "né😀 ") (narrow-to-region 1 2)')
    result = emacs.use("read_file", path="a.txt", source="live-buffer")
    assert "modified=true" in result and result.endswith("]\n1\tné😀 one\n2\ttwo\n3\tthree")
    assert emacs.use("read_file", path="a.txt", source="disk").endswith(
        "]\n1\tone\n2\ttwo\n3\tthree"
    )
    (project / "b.txt").write_text("on disk")
    assert "buffer_not_found" in emacs.use("read_file", path="b.txt", source="live-buffer")
    assert not emacs('(and (get-file-buffer "b.txt") t)')


def test_a_dirty_buffer_is_refused_and_untouched(emacs, file):
    emacs('(setq create-lockfiles nil magent-test-choice "reject_once") (insert "mine ")')
    assert "buffer_conflict" in emacs.edit(file, "two", "2")
    assert "Save and continue" in emacs('(format "%S" (magent-test-question))')
    assert emacs.text() == "mine one\ntwo\nthree\n" and emacs("(buffer-modified-p)")
    assert file.read_text() == "one\ntwo\nthree\n"


def test_save_and_continue_checks_the_revision_again(emacs, file):
    emacs('(insert "mine ")')
    assert "stale_revision" in emacs.edit(file, "two", "2")
    assert file.read_text() == "mine one\ntwo\nthree\n"
    emacs('(insert "more ")')
    seen = revision_in(emacs.use("read_file", path="a.txt", source="live-buffer"))
    assert emacs.edit(file, "two", "2", at=seen).startswith("Saved")
    assert file.read_text() == emacs.text() == "mine more one\n2\nthree\n"


@pytest.mark.parametrize(("then", "error"), [("(save-buffer)", "stale_revision"), ("", "conflict")])
def test_a_change_while_approval_is_pending_is_kept(emacs, model, file, configure, then, error):
    configure('permissions.write = "ask"')
    emacs("(setq magent-test-choice nil)")
    emacs.begin("write_file", path="a.txt", content="theirs", expected_revision=revision(file))
    emacs(f'(magent-test-question) (insert "mine ") {then}')
    emacs('(setq magent-test-choice "reject_once") (magent-test-allow)')
    emacs.finish()
    assert error in model.results()[-1]
    assert emacs.text() == "mine one\ntwo\nthree\n" and "theirs" not in file.read_text()


def test_an_edit_is_one_undo_step_and_keeps_point_markers_and_narrowing(emacs, file):
    emacs("(setq here (copy-marker 7)) (goto-char 6) (narrow-to-region 5 8)")
    edits = [{"old_text": "one", "new_text": "first"}, {"old_text": "three", "new_text": "3"}]
    emacs.use("edit_file", path="a.txt", edits=edits, expected_revision=revision(file))
    assert file.read_text() == "first\ntwo\n3\n" and not emacs("(buffer-modified-p)")
    assert emacs("(vector (point) (marker-position here) (buffer-string))") == [8, 9, "two"]
    emacs.edit(file, "two", "2")
    emacs("(widen) (undo-start) (undo-more 2)")  # the first is the boundary
    assert emacs.text() == "first\ntwo\n3\n"
    emacs("(undo-more 1)")
    assert emacs.text() == "one\ntwo\nthree\n"
    assert sorted(os.listdir(file.parent)) == [".#a.txt", ".git", "a.txt"]


def test_new_text_goes_into_a_buffer_as_given(emacs, file):
    for old, new in (("two", "TWO"), ("TWO", r"$$ $& \1 \& x")):
        emacs.edit(file, old, new)
        assert emacs.text() == file.read_text() == f"one\n{new}\nthree\n"


def test_a_change_may_begin_and_end_inside_a_character(emacs, project):
    (file := project / "a.txt").write_text("first\né 😀\nlast\n")
    emacs.visit(file)
    emacs.edit(file, "é 😀", "è 🐀")  # the first and the last byte stay
    assert emacs.text() == file.read_text() == "first\nè 🐀\nlast\n"


def test_every_other_byte_survives_a_buffer(emacs, project):
    cases = [
        (b"\xef\xbb\xbfa\r\nx\r\n", "é\ny", b"\xef\xbb\xbfa\r\n\xc3\xa9\r\ny\r\n", "a\né\ny\n"),
        (b"a\r\nx\nb", "y", b"a\r\ny\nb", "a\r\ny\nb"),
        (b"se\xf1or x", "y", b"se\xf1or y", "señor y"),
        (b"x", "€", "€".encode(), "€"),
        (b"one\ntwo x", "€\n", "one\ntwo €\n".encode(), "one\ntwo €\n"),
        ("é😀\né x é\n😀".encode(), "", "é😀\né  é\n😀".encode(), "é😀\né  é\n😀"),
    ]
    emacs("(setq-default require-final-newline 'ask) nil")
    for number, (before, new, after, shown) in enumerate(cases):
        (file := project / f"{number}.txt").write_bytes(before)
        emacs.visit(file)
        assert revision_in(emacs.edit(file, "x", new)) == revision(after)[:8]
        assert (file.read_bytes(), emacs.text()) == (after, shown)


def test_links_survive_a_buffer(emacs, file, project):
    os.link(file, project / "hard")
    emacs.edit(file, "two", "2")
    assert (project / "hard").read_text() == "one\n2\nthree\n"


def test_a_save_hook_that_reformats_is_reported_with_the_true_revision(emacs, file):
    emacs("(add-hook 'before-save-hook #'delete-trailing-whitespace) nil")
    result = emacs.edit(file, "two", "2   ")
    assert "save hook" in result and revision_in(result) == revision(b"one\n2\nthree\n")[:8]


def test_no_write_prompts(emacs, file):
    emacs("""(add-hook 'before-save-hook (lambda () (y-or-n-p "Tidy? "))) (read-only-mode)""")
    file.write_text("changed behind its back\n")
    assert emacs.edit(file, "its", "my").startswith("Saved")
    assert emacs.text() == file.read_text() == "changed behind my back\n"
    file.unlink()
    emacs.use("write_file", path="a.txt", content="again", expected_revision="absent")
    assert emacs.text() == file.read_text() == "again"


@pytest.mark.parametrize("stop", ["(keyboard-quit)", '(read-string "Why? ")', '(error "No")'])
def test_a_save_that_is_stopped_fails_and_leaves_the_buffer_clean(emacs, file, stop):
    emacs(f"(add-hook 'write-file-functions (lambda () {stop})) nil")
    assert emacs.edit(file, "two", "2").startswith("Error")
    assert emacs.text() == file.read_text() == "one\ntwo\nthree\n"
    assert not emacs("(buffer-modified-p)")


def test_a_buffer_that_is_not_its_files_text_follows_the_disk(emacs, project):
    (file := project / "a.gz").write_bytes(gzip.compress(b"packed"))
    emacs.visit(file)
    assert emacs.use("read_file", path="a.gz", source="live-buffer").endswith("]\n1\tpacked")
    (file := project / "b.txt").write_text("old")
    emacs.visit(file)
    emacs("(hexl-mode) nil")
    assert emacs.edit(file, "old", "new").startswith("Saved")
    assert file.read_text() == "new" and not emacs("(buffer-modified-p)")


def test_clean_buffers_follow_bash_and_dirty_ones_do_not(emacs, file, project):
    emacs('(insert "mine ")')
    (project / "b.txt").write_text("old")
    emacs.visit(project / "b.txt")
    emacs.use("bash", command="echo new | tee a.txt b.txt; false")
    assert emacs.text() == "new\n" and not emacs("(buffer-modified-p)")
    assert emacs('(with-current-buffer "a.txt" (buffer-string))') == "mine one\ntwo\nthree\n"


async def test_unsaved_work_in_another_emacs_is_safe_until_that_one_dies(emacs, file, chat):
    arguments = {"path": "a.txt", "content": "theirs", "expected_revision": revision(file)}
    emacs('(insert "mine ")')
    assert (await chat.use("write_file", **arguments)).error == "buffer_conflict"
    emacs.process.kill()
    emacs.process.wait()
    assert os.path.islink(file.parent / ".#a.txt")
    assert (await chat.use("write_file", **arguments)).error is None


def test_a_stale_lock_does_not_stop_a_buffer(emacs, file):
    with subprocess.Popen(["true"]) as dead:
        (file.parent / ".#a.txt").symlink_to(f"ann@{socket.gethostname()}.{dead.pid}:1")
    assert emacs.edit(file, "two", "2").startswith("Saved")


async def test_a_frozen_emacs_fails_the_call_and_does_not_make_it_later(emacs, model, file):
    arguments = {"old_text": "two", "new_text": "2", "expected_revision": revision(file)}
    emacs.begin("edit_file", path="a.txt", **arguments)
    await until(lambda: model.requests and model.results())
    assert "editor_busy" in model.results()[-1]
    assert emacs.finish() == "end_turn"
    assert emacs.text() == file.read_text() == "one\ntwo\nthree\n"


async def test_an_emacs_that_dies_while_saving_fails_the_call(emacs, model, file):
    emacs("(add-hook 'before-save-hook (lambda () (signal-process (emacs-pid) 9))) nil")
    with pytest.raises(AssertionError):
        emacs.edit(file, "two", "2")
    await until(model.results)
    assert "editor_gone" in model.results()[-1] and "read it again" in model.results()[-1]
    assert file.read_text() == "one\ntwo\nthree\n"


def test_the_buffer_of_an_encrypted_file_is_not_read(emacs, project):
    (project / "a.gpg").write_text("ciphertext")
    emacs(f'(with-current-buffer (generate-new-buffer "a.gpg") (insert "plaintext") '
          f'(set-visited-file-name {lisp(project / "a.gpg")} t)) nil')  # fmt: skip
    assert "denied" in emacs.use("read_file", path="a.gpg", source="live-buffer")


def test_saving_waits_until_emacs_has_finished_auto_saving(emacs, project):
    (file := project / "a.txt").write_bytes(b"one\r\n")
    emacs.visit(file)
    emacs("""(insert "mine ") (auto-save-mode 1)
        (let ((during nil))
          (add-hook 'write-region-annotate-functions
                    (lambda (&rest _)
                      (let ((write-region-annotate-functions nil))
                        (push (magent-bytes--must-wait-p) during))
                      nil)
                    nil t)
          (require 'magent-bytes)
          (do-auto-save t)
          (kill-local-variable 'write-region-annotate-functions)
          (unless (equal during '(t)) (error "It did not wait: %S" during))
          (when (magent-bytes--must-wait-p) (error "It still waits")))""")


def test_a_lock_that_this_emacs_left_behind_does_not_block_a_file(emacs, project):
    (file := project / "a.txt").write_text("one\n")
    emacs.visit(file)
    emacs("(lock-file buffer-file-name) nil")
    assert (project / ".#a.txt").is_symlink()
    emacs.edit(file, "one", "two")
    assert file.read_text() == "two\n" and not (project / ".#a.txt").is_symlink()


def test_emacs_knows_secret_files_by_the_daemons_list(emacs, project):
    emacs.use("glob", pattern="*")
    names = ["a.py", ".npmrc~", "#.netrc#", "TLS.key", ".git/config", "!home!u!.ssh!a~", "key.py"]
    emacs("(require 'magent-secrets) nil")
    for name in names:
        in_emacs = emacs(f'(and (magent-secrets-file-p "{project}/{name}") t)')
        assert bool(in_emacs) == any(credentials_in(f"{project}/{name}")) != name.endswith(".py")
