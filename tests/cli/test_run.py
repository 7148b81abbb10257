import json
import os
import pty
import signal
import subprocess
import threading

import pytest

from tests.support.acp import MAGENT
from tests.support.cli import magent
from tests.support.model import Reply, call
from tests.support.waiting import is_dead, pid_in


def test_the_answer_goes_to_stdout_and_progress_to_stderr(home, model, project):
    model.will(Reply("Looking.", [("glob", {"pattern": "*"})]), "Nothing \x1b[2J here.")
    result = magent("run", "What is here?", cwd=project)
    assert (result.returncode, result.stdout) == (0, "Nothing \\x1b[2J here.\n")
    assert "Search files named *" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_without_a_terminal_only_yes_approves(home, model, project, flags):
    model.will(call("bash", command="touch ran"))
    magent("run", *flags, "Run it.", cwd=project)
    assert (project / "ran").exists() == bool(flags)


def read_until(terminal, text):
    shown = b""
    while text not in shown:
        shown += os.read(terminal, 1000)
    return shown


def test_on_a_terminal_it_asks(home, model, project):
    model.will(call("bash", command="touch ran"))
    ours, theirs = pty.openpty()
    with subprocess.Popen([MAGENT, "run", "Go."], cwd=project, stdin=theirs, stderr=theirs) as run:
        shown = read_until(ours, b"N = no")
        os.write(ours, b"y\n")
    assert run.returncode == 0 and (project / "ran").exists()
    assert shown.count(b"asks: touch ran") == 1 and b"\ntouch ran" not in shown


def test_a_terminal_sees_progress_and_no_escape_sequence(home, model, project):
    gate = threading.Event()
    command = "printf 'step %s\\033]0;x\\n' one; exec sleep 60 # \x1b[2J\u202e"
    model.will(Reply("\x1b[2J", [("bash", {"command": command})], gate=gate))
    ours, theirs = pty.openpty()
    with subprocess.Popen([MAGENT, "run", "--yes", "Go."], cwd=project, stderr=theirs) as run:
        shown = read_until(ours, b"Waiting for the model")
        gate.set()
        shown += read_until(ours, b"step one")
        run.send_signal(signal.SIGINT)
        shown += read_until(ours, b"Interrupted")
    assert b"\x1b" not in shown and "\u202e".encode() not in shown


def test_piped_input_is_sent_on_request_and_never_dropped_in_silence(home, model, project):
    assert "A final - sends it" in magent("run", "Explain", cwd=project, input="a diff").stderr
    assert magent("run", "Explain", "-", cwd=project, input="a diff").stderr == ""
    assert model.messages("user")[-1]["content"] == "Explain\n\na diff"


def test_continue_and_session_carry_the_history(home, model, project):
    session = json.loads(magent("run", "--json", "one", cwd=project).stdout)["session"]
    magent("run", "--continue", "two", cwd=project)
    magent("run", "--session", session, "-", cwd=project, input="three")
    assert [message["content"] for message in model.messages("user")] == ["one", "two", "three"]


def test_a_failed_turn_exits_with_1(home, model, project):
    model.will(Reply(status=400, raw=b"no such model"))
    result = magent("run", "Go.", cwd=project)
    assert (result.returncode, result.stdout) == (1, "") and "no such model" in result.stderr


def test_a_typo_in_the_settings_exits_with_2_and_is_named(configure, project):
    configure("bash_timeuot = 3")
    result = magent("run", "Go.", cwd=project)
    assert result.returncode == 2
    assert "config.toml" in result.stderr and "bash_timeuot" in result.stderr


async def test_ctrl_c_exits_with_130_and_ends_the_command(home, model, project):
    model.will(call("bash", command="echo $$ >pid; exec sleep 60"))
    with subprocess.Popen([MAGENT, "run", "--yes", "Wait."], cwd=project) as run:
        pid = await pid_in(project / "pid")
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130 and is_dead(pid)
