"""The list of sessions, attention and background tasks, with real keys on a terminal's screen."""

import contextlib
import json
import os
import subprocess
import threading

import pytest

from tests.support.cli import magent
from tests.support.driven_emacs import DrivenEmacs, lisp
from tests.support.family import cast, requests_of, spawn
from tests.support.model import Reply, call
from tests.support.sshd import Sshd
from tests.support.tmux_emacs import TmuxEmacs

ZONE = {"question": "Which zone?", "choices": ["Local", "UTC"]}


@pytest.fixture
def open_emacs(home):
    with contextlib.ExitStack() as stack:
        yield lambda *how: stack.enter_context(contextlib.closing(TmuxEmacs(*how)))


def repository(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    (folder / "notes.txt").write_text(f"The {folder.name}.\n")
    return folder


def write(name):
    return call("write_file", path=name, content=f"{name}\n", expected_revision="absent")


def hand_over(emacs, prompt):
    emacs.press("C-c m b")
    emacs.see("^Task in ")
    emacs.enter(prompt)


def go_to(emacs, state, title):
    """Show the list alone, with point on that row."""
    emacs.press("C-c m l C-x 1")
    emacs.see(f"^{state} .* {title}")
    emacs.press("C-s")
    emacs.enter(title)
    emacs.see_at_cursor(f"^{state} .* {title}")


def allow(emacs):
    emacs.see_at_cursor(r"Allow \(y\)")
    emacs.press("y")


def test_five_tasks_in_two_projects_are_finished_from_the_list_after_a_restart(
    open_emacs, home, model, tmp_path
):
    shop, blog = repository(tmp_path / "shop"), repository(tmp_path / "blog")
    later = threading.Event()
    cast(
        model,
        Greet=[write("banner"), write("greeting"), "The greeting is written."],
        Stamp=[call("ask_user", questions=[ZONE]), call("bash", command="date >stamp")],
        Ponder=[Reply("Nearly.", gate=later), write("thoughts")],
        Delegate=[spawn("helper"), call("wait_agent")],
        helper=[call("bash", command="echo hi >helped")],
        Ramble=[write("draft"), Reply("On and on", hang=True)],
    )
    emacs = open_emacs(shop / "notes.txt")
    emacs.see("The shop")
    for prompt in ("Greet them", "Stamp it", "Ponder this"):
        hand_over(emacs, prompt)
    emacs.press("C-x C-f")
    emacs.enter(str(blog / "notes.txt"))
    emacs.see("The blog")
    for prompt in ("Delegate that", "Ramble on"):
        hand_over(emacs, prompt)
    emacs.see(r"notes.txt.*Magent\[2\? 2\* 1!\]")
    emacs.see_at_cursor("The blog")
    emacs.quit()

    emacs = open_emacs(tmp_path)
    emacs.see(r"Magent\[2\? 2\* 1!\]")
    emacs.see("2 sessions wait for you.  C-c m w goes there")
    go_to(emacs, "waiting", "Stamp it")
    emacs.see("^unread +task Greet them +shop +The greeting is written")
    emacs.see("^waiting +job-1 helper +child +echo hi >helped")
    emacs.see("^waiting +task Stamp it +shop +Which zone")
    emacs.press("Enter")
    emacs.see("1-9 choose")
    emacs.press("2")
    allow(emacs)
    emacs.see("Stamp is done")
    assert "A: UTC" in json.dumps(requests_of(model, "Stamp")[-1])
    go_to(emacs, "waiting", "Delegate that")
    emacs.press("Enter")
    allow(emacs)
    emacs.see("Delegate is done")

    go_to(emacs, "working", "Ponder this")
    emacs.press("s")
    emacs.enter("Write it down")
    emacs.see("will read that before its next step")
    later.set()
    emacs.see("Magent: “Ponder this” finished: Ponder is done.")
    assert "Write it down" in json.dumps(requests_of(model, "Ponder")[-1])

    go_to(emacs, "working", "Ramble on")
    emacs.press("k")
    emacs.see_at_cursor("^idle +task Ramble on")
    emacs.press("x")
    emacs.see("Discard the work of “Ramble on”")
    emacs.press("y")
    emacs.see("Discarded: `draft`")
    go_to(emacs, "unread", "Greet them")
    emacs.see_at_cursor(r"is written\. +2 ")
    emacs.press("v")
    emacs.see(r"^\+banner")
    emacs.press("k")
    emacs.see(r"^idle +task Greet them +shop .* 1 ")
    assert {file.name for file in (*shop.iterdir(), *blog.iterdir())} == {".git", "notes.txt"}
    for title in ("Greet them", "Stamp it", "Ponder this", "Delegate that"):
        go_to(emacs, "(idle|unread)", title)
        emacs.press("a")
        emacs.see(f"^idle +{title}")

    emacs.see(r"\(Magent Sessions.* Magent[ )]")
    assert {f.name for f in shop.iterdir()} == {
        ".git",
        "notes.txt",
        "greeting",
        "stamp",
        "thoughts",
    }
    assert {f.name for f in blog.iterdir()} == {".git", "notes.txt", "helped"}
    assert [copy.read_text() for copy in home.glob("kept/*/draft")] == ["draft\n"]
    assert not [*shop.glob(".git/magent/worktrees/*"), *blog.glob(".git/magent/worktrees/*")]


def test_a_hidden_chats_question_is_announced_and_answered_with_y(
    open_emacs, model, project, tmp_path
):
    hidden, heard = threading.Event(), tmp_path / "heard"
    model.will(Reply(calls=[("bash", {"command": "touch made"})], gate=hidden), "All made.")
    (project / "a.txt").write_text("Elsewhere.\n")
    forms = f"""(progn (setq agent-shell-session-strategy 'new) (require 'magent-attention)
                  (add-hook 'magent-attention-functions
                    (lambda (news) (write-region (format "%s " (plist-get news :event))
                                                 nil {lisp(heard)} t 'quiet))))"""
    emacs = open_emacs(project / "a.txt", forms)
    emacs.press("C-c m p")
    emacs.enter("Make it")
    emacs.see(r"Magent\[1\*\]")
    emacs.press("C-x b")
    emacs.enter("a.txt")
    emacs.press("C-x 1")
    emacs.see_at_cursor("Elsewhere")
    hidden.set()
    emacs.see("Magent: “Make it” asks: touch made")
    emacs.press("C-c m w")
    allow(emacs)
    emacs.see("All made")
    emacs.see(r"\(Text Magent\)")
    emacs.press("C-c m w")
    emacs.see("No Magent session waits")
    assert (project / "made").exists()
    assert heard.read_text() == "waiting "  # it finished in sight


def test_stored_sessions_are_searched_renamed_forked_linked_and_deleted(open_emacs, model, project):
    model.will("A quince is a fruit.", "Sloes are too.")
    for prompt in ("First question", "Second question"):
        assert magent("run", prompt, cwd=project).returncode == 0
    (project / "todo.org").write_text("* TODO Jam \n")
    emacs = open_emacs(project / "todo.org")
    go_to(emacs, "idle", "Second question")
    emacs.press("/")
    emacs.enter("QUINCE")
    emacs.see("1 found")
    emacs.see_at_cursor("First question .*quince is")
    emacs.press("r")
    emacs.enter("Fruit [[shell:ls]] 100%")
    emacs.see_at_cursor(r"Fruit \[\[shell:ls\]\] 100%")

    emacs.press("M-x")
    emacs.enter("org-store-link")
    emacs.see("Stored: Fruit")
    emacs.press("C-x b")
    emacs.enter("todo.org")
    emacs.press("C-e C-c M-l C-x C-s")
    emacs.see("Wrote ")
    emacs.press("M-< C-c C-x C-n C-c C-o")
    emacs.see("A quince is a fruit")
    assert (project / "todo.org").read_text().count("[[") == 1

    go_to(emacs, "idle", "Second question")
    emacs.press("f")
    emacs.see("Sloes are too")
    go_to(emacs, "idle", "Fruit")
    emacs.press("D")
    emacs.enter("yes")
    emacs.see(r"\A.*\n(idle +Second question.*\n){2}\n")
    assert magent("sessions", cwd=project).stdout.count("Second question") == 2


def test_the_other_rows_stay_in_sight_when_the_first_is_read(open_emacs, model, tmp_path):
    emacs = open_emacs(repository(tmp_path / "shop") / "notes.txt")
    for prompt in ("Greet them", "Stamp it"):
        hand_over(emacs, prompt)
        emacs.see(f"{prompt}.* finished")
    emacs.press("C-c m l C-x 1")
    emacs.see_at_cursor("^unread")
    emacs.press("Enter")
    emacs.see(r"^unread .*\n^idle ")


def test_looking_for_what_waits_starts_no_daemon(open_emacs, home, project):
    emacs = open_emacs(project)
    emacs.press("C-c m w")
    emacs.see("No Magent session waits")
    assert not (home / "server.json").exists()


def test_a_projects_keys_pass_over_a_tasks_chat(open_emacs, model, project):
    model.will(call("bash", command="touch made"), "The own chat answers.")
    (project / "a.txt").write_text("The words.\n")
    emacs = open_emacs(project / "a.txt")
    hand_over(emacs, "Make it")
    emacs.see("asks: touch made")
    emacs.press("C-c m w")
    emacs.see_at_cursor(r"Allow \(y\)")
    emacs.press("C-x b")
    emacs.enter("a.txt")
    emacs.press("C-c m p")
    emacs.enter("Who is there?")
    emacs.see("Start shell")
    emacs.press("Enter")
    emacs.see("The own chat answers")
    assert "Make it" not in json.dumps(model.messages())


def test_a_task_gets_the_region_and_outlives_its_chat(open_emacs, model, project):
    model.will(call("bash", command="touch made"), "Made it.")
    (project / "a.txt").write_text("The marked words.\n")
    emacs = open_emacs(project / "a.txt")
    emacs.press("C-x h")
    hand_over(emacs, "Make it")
    emacs.see("asks: touch made")
    emacs.press("C-c m w")
    emacs.see_at_cursor(r"Allow \(y\)")
    emacs.press("C-x k Enter")
    go_to(emacs, "waiting", "Make it")
    emacs.press("Enter")
    emacs.see_at_cursor(r"Allow \(y\)")
    go_to(emacs, "waiting", "Make it")
    emacs.press("s")
    emacs.enter("And quickly")
    emacs.see("will read that before its next step")
    emacs.press("w")
    allow(emacs)
    emacs.see("Made it")
    go_to(emacs, "(idle|unread)", "Make it")
    emacs.press("d")
    emacs.see(r" \d\d:\d\d made$")
    assert all(words in json.dumps(model.messages()) for words in ("marked words", "And quickly"))
    assert not (project / "made").exists()


def test_the_desktop_gets_the_answer_as_plain_text(home, model, project, tmp_path, monkeypatch):
    (desktop := tmp_path / "bin/notify-send").parent.mkdir()
    desktop.write_text(f"#!/bin/sh\ncd {project}; printf '%s\\n' \"$@\" >new; mv new said\n")
    desktop.chmod(0o755)
    monkeypatch.setenv("PATH", f"{desktop.parent}:{os.environ['PATH']}")
    model.will("-u <b>100%</b> & $(done)")
    with contextlib.closing(DrivenEmacs(model, project)) as emacs:
        emacs(f"""(magent-test-chat)
                  (add-hook 'magent-attention-functions #'magent-attention-desktop)
                  (magent-test-prompt (magent-test-chat) "Try")
                  (magent-test-until (file-exists-p {lisp(project / "said")}))""")
    assert (project / "said").read_text().splitlines()[1:] == [
        "--",
        "Magent: “Try” finished",
        "-u &lt;b&gt;100%&lt;/b&gt; &amp; $(done)",
    ]


def test_a_task_runs_and_is_applied_on_a_remote_host(configure, model, project, tmp_path):
    configure('permissions.bash = "allow"')
    model.will(call("bash", command="echo $SSH_CONNECTION >made"), "Done.")
    with (
        contextlib.closing(Sshd(tmp_path / "ssh")) as sshd,
        contextlib.closing(DrivenEmacs(model, tmp_path)) as emacs,
    ):
        emacs.use_ssh(sshd, project)
        emacs("""(let ((magent-project-root-function (lambda () magent-test-root)))
                   (magent-task "Go"))
                 (magent-test-until (magent-board-rows "unread")) nil""")
        assert not (project / "made").exists()
        emacs("""(magent-task-conclude "apply" (car (magent-board-rows "unread")))
                 (magent-test-until (not (alist-get 'worktree (car (magent-board-rows)))))""")
    assert "127.0.0.1" in (project / "made").read_text()
