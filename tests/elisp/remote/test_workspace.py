import os
import shutil

import psutil
import pytest

from tests.support.definitions import tell_facts
from tests.support.driven_emacs import lisp, revision
from tests.support.emacs import needs
from tests.support.model import Reply, call
from tests.support.waiting import is_dead, until

STUBBORN = """sh -c 'trap "" TERM HUP; echo $$ >pid; exec sleep 600' & wait"""


def programs_without(tmp_path, *missing):
    """A folder with the system's programs, but for some."""
    (folder := tmp_path / "bin").mkdir()
    for source in (os.path.dirname(shutil.which("rg")), "/usr/bin", "/bin"):
        for name in set(os.listdir(source)) - set(os.listdir(folder)) - set(missing):
            (folder / name).symlink_to(f"{source}/{name}")
    return folder


def test_glob_lists_many_folders_in_few_round_trips(emacs, project):
    names = [f"p{number}/a.py" for number in range(100)]
    names += ["é $x'/b -> c é.py", "é $x'/new\nline.py", "-l/deep/ a.py"]
    for name in names:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    (project / "empty").mkdir()
    (project / "p0/loop").symlink_to("..")
    (project / "p0/link.py").symlink_to("a.py")
    assert emacs.use("glob", pattern="**/*.py") == "\n".join(sorted(names))
    emacs("(setq magent-test-remote-commands nil)")
    emacs.use("glob", pattern="**/*.py")
    assert int(emacs("(length magent-test-remote-commands)")) < 100


@pytest.mark.parametrize("has_ripgrep", ["the host", "this machine"])
def test_all_six_tools_use_the_projects_host(emacs, tmp_path, project, seen, has_ripgrep):
    if seen == project:
        pytest.skip("the decoy needs mount namespaces")
    bare = lisp(programs_without(tmp_path, "rg"))
    if has_ripgrep == "the host":
        emacs(f'(setenv "PATH" {bare})')
    else:
        emacs(f"(setq tramp-remote-path (list {bare})) nil")
    (project / "a.txt").write_bytes(b"a needle \xf1\r\nb\r\n")
    (project / "a.txt").chmod(0o750)
    (project / ".gitignore").write_text("*.log\n")
    (project / "ignored.log").write_text("needle")
    (project / ".env").write_text("needle=secret")

    assert emacs.use("read_file", path="a.txt", source="disk").endswith(
        "]\n1\ta needle \ufffd\n2\tb"
    )
    found = emacs.use("grep", pattern="NEEDLE").split("\n")
    rows = ["1:a needle \ufffd", "2\tb"]
    assert found[:3] == [f"[a.txt revision={revision(project / 'a.txt')[:8]}]", *rows]
    assert ["git grep" in line for line in found[3:]] == [True] * (has_ripgrep != "the host")
    assert emacs.edit(project / "a.txt", "b", "c\nd").startswith("Saved")
    assert (project / "a.txt").read_bytes() == b"a needle \xf1\r\nc\r\nd\r\n"
    assert (project / "a.txt").stat().st_mode & 0o777 == 0o750
    emacs.use("write_file", path="new/$é.gz", content="é\n", expected_revision="absent")
    assert (project / "new/$é.gz").read_text() == "é\n"
    assert emacs.use("glob", pattern="**/*.{txt,gz,log}") == "a.txt\nnew/$é.gz"
    assert emacs.use("bash", command="pwd; cat new/*; ls *.txt") == f"{seen}\né\na.txt\n"


def test_bad_remote_input_is_a_clear_failure(emacs, project):
    os.mkfifo(project / "pipe")
    (project / "out").symlink_to("..")
    assert "not_found" in emacs.use("read_file", path="missing", source="disk")
    assert "not_a_file" in emacs.use("read_file", path="pipe", source="disk")
    assert "regex" in emacs.use("grep", pattern="(")
    assert "project's host" in emacs.use("read_file", path="/mock:other:/a", source="disk")
    emacs('(setq magent-test-choice "reject_once")')
    assert "rejected" in emacs.use("glob", pattern="*", path="out")


def test_a_remote_command_behaves_as_a_local_one(emacs, project):
    emacs('(setenv "ONLY_HERE" "local")')
    long = "é'\\%s\t~." * 3000
    command = f"""cat >long <<'END'\n{long}\nEND
        cat; echo "$PAGER ${{ONLY_HERE-unset}}" >&2; test -t 1 || echo piped
        (: </dev/tty) 2>/dev/null || echo no terminal; printf '<'; exit 3"""
    result = emacs.use("bash", command=command)
    assert "cat unset\npiped\nno terminal\n<\n[exit status 3]" in result
    assert (project / "long").read_text() == f"{long}\n"
    assert emacs.use("bash", command="seq 200000").endswith("199999\n200000\n")


def test_remote_calls_of_one_reply_each_get_their_result(emacs, model, project):
    (project / "a.txt").write_text("needle")
    read, grep = ("read_file", {"path": "a.txt", "source": "disk"}), ("grep", {"pattern": "needle"})
    model.will(Reply(calls=[grep, read] * 3))
    emacs('(magent-test-prompt (magent-test-chat) "Look.")')
    assert [result[-6:] for result in model.results()] == ["needle"] * 6


async def test_what_a_remote_command_leaves_running_is_stopped(emacs, project):
    assert emacs.use("bash", command="sleep 600 & echo $! >pid; echo ok").startswith("ok\n")
    await until(lambda: is_dead(int((project / "pid").read_text())))


def start_stubborn_command(emacs, project):
    emacs.begin("bash", command=STUBBORN)
    emacs(f"""(magent-test-until (< 0 (or (nth 7 (file-attributes {lisp(project / "pid")})) 0)))""")
    return int((project / "pid").read_text())


async def test_cancel_kills_the_remote_command(emacs, model, project):
    pid = start_stubborn_command(emacs, project)
    emacs("""(magent-connection-notify
               "session/cancel" `((sessionId . ,(magent-session-id (magent-test-chat))))) nil""")
    assert emacs.finish() == "cancelled"
    await until(lambda: is_dead(pid))
    model.replies.clear()
    assert emacs.use("bash", command="echo again") == "again\n"


async def test_the_remote_command_dies_with_emacs(emacs, model, project):
    pid = start_stubborn_command(emacs, project)
    emacs.process.kill()
    await until(lambda: is_dead(pid) and model.results())
    assert "editor_gone" in model.results()[-1]


async def test_a_lost_connection_is_an_error(emacs, model, project, sshd):
    pid = start_stubborn_command(emacs, project)
    sshd.close()
    emacs.finish()
    assert "connection_lost" in model.results()[-1]
    assert emacs.use("read_file", path="a.txt", source="disk").startswith("Error")
    assert emacs.use("bash", command="touch ran").startswith("Error")
    assert not (project / "ran").exists()
    await until(lambda: is_dead(pid))


def test_remote_buffers_are_guarded_changed_and_reverted(emacs, project, sshd, seen):
    (file := project / "a.txt").write_text("one\n")
    emacs.visit(f"{sshd.prefix}{seen}/a.txt")
    emacs.edit(file, "one", "two")
    assert emacs.text() == file.read_text() == "two\n"
    emacs.use("bash", command="echo six >a.txt")
    assert emacs.text() == "six\n"
    emacs('(setq magent-test-choice "reject_once") (goto-char 1) (insert "mine ")')
    assert "buffer_conflict" in emacs.edit(file, "six", "ten")
    assert emacs.use("read_file", path="a.txt", source="live-buffer").endswith("mine six")
    (other := project / "b.txt").write_text("old")
    (project / ".#b.txt").symlink_to(f"ann@elsewhere.{psutil.Process().pid}")
    assert "ann@elsewhere" in emacs.edit(other, "old", "new")


def write_definitions(project):
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    (project / "AGENTS.md").write_text("Remote rule one.")
    (project / ".magent/agent").mkdir(parents=True)
    (project.parent / "outside.md").write_text("Outside.")
    (project / ".magent/agent/outside.md").symlink_to(project.parent / "outside.md")
    (project / ".agents/skills/tidy").mkdir(parents=True)
    (project / ".agents/skills/tidy/SKILL.md").write_text("---\ndescription: Sweeps up\n---\nGo.")
    (project / ".magent/skills").symlink_to("../.agents/skills")
    (project / ".magent/config.toml").write_text('permissions.read = { "private" = "deny" }')


def test_a_turn_without_tools_sends_no_remote_command(emacs, model, home, project):
    write_definitions(project)
    emacs("(magent-test-chat) (setq magent-test-remote-commands nil)")
    emacs('(magent-test-prompt (magent-test-chat) "Hello.")')
    assert emacs("(vconcat magent-test-remote-commands)") == []
    assert "Remote rule one." in model.messages("system")[0]["content"]
    assert "Sweeps up" in model.messages("system")[0]["content"]
    mirrored = [path.read_bytes() for path in home.glob("mirrors/**/*") if path.is_file()]
    assert b"Remote rule one." in mirrored and b"Outside." not in mirrored
    assert "denied" in emacs.use("read_file", path="private", source="disk")
    assert emacs("(vconcat magent-test-remote-commands)")


def test_the_facts_come_once_a_tool_has_reached_the_host(emacs, model, home, project):
    tell_facts(home)
    (project / "a.txt").write_text("one\n")
    result = emacs.use("glob", pattern="*.md")
    assert "Today is" in model.messages("user")[0]["content"]
    assert "System: the remote host /" in result and "Files: a.txt" in result


def test_an_edit_takes_few_round_trips(emacs, project):
    (file := project / "a.txt").write_text("one\n")
    emacs.edit(file, "one", "0")

    def commands_for(*numbers):
        emacs("(setq magent-test-remote-commands nil)")
        for old in numbers:
            change = {"old_text": f"{old}", "new_text": f"{old + 1}"}
            at = revision(f"{old}\n".encode())
            emacs.model.will(call("edit_file", path="a.txt", expected_revision=at, **change))
        emacs('(magent-test-prompt (magent-test-chat) "Go on.")')
        return emacs("(length magent-test-remote-commands)")

    one, two = commands_for(0), commands_for(1, 2)
    assert file.read_text() == "3\n"
    assert two - one < 35 and one < 60  # a turn's first change also looks for git's hooks


def test_nested_instructions_come_from_the_host(emacs, model, project):
    write_definitions(project)
    (project / "sub").mkdir()
    (project / "sub/AGENTS.md").write_text("Nested rule.")
    (project / "sub/a").write_text("text")
    emacs.use("grep", pattern="text", path="sub/a")
    assert "Nested rule." in model.messages()[-1]["content"]
    assert b"mirrors" not in model.bodies[-1]
    assert "Skipped" not in emacs('(format "%S" magent-test-messages)')


def test_remote_links_survive(emacs, project):
    (project / "a").write_text("one")
    (project / "soft").symlink_to("a")
    os.link(project / "a", project / "hard")
    emacs.edit(project / "soft", "one", "two")
    assert (project / "soft").is_symlink() and (project / "hard").read_text() == "two"


def test_undo_removes_a_new_remote_file(emacs, project):
    emacs.use("write_file", path="new", content="text", expected_revision="absent")
    assert (project / "new").exists()
    emacs('(magent-test-prompt (magent-test-chat) "/undo")')
    assert not (project / "new").exists()


def test_a_turn_in_agent_shell_sends_no_remote_command(emacs, model, project):
    needs("agent-shell")
    write_definitions(project)
    model.will("The answer.")
    emacs("""(require 'magent-test-shell)
             (setq default-directory magent-test-root)
             (magent-test-shell-open)
             (setq magent-test-buffer (current-buffer) magent-test-remote-commands nil)""")
    emacs("""(magent-test-shell-send "Hello.") (magent-test-shell-see "The answer.")
             (magent-test-until (eq (agent-shell-status) 'ready))""")
    assert emacs("(equal (project-root (project-current)) magent-test-root)") is True
    assert emacs("(vconcat magent-test-remote-commands)") == []
    assert "Remote rule one." in model.messages("system")[0]["content"]
