import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support.acp import MAGENT
from tests.support.cli import magent
from tests.support.model import Reply, call
from tests.support.waiting import is_dead, pid_in


def test_the_answer_goes_to_stdout_and_progress_to_stderr(home, model, project):
    model.will(Reply("Looking.", [("glob", {"pattern": "*"})]), "Nothing \x1b[2J here.")
    result = magent("run", "What is here?", cwd=project)
    assert (result.returncode, result.stdout) == (0, "Nothing \\x1b[2J here.\n")
    assert "glob *" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_without_a_terminal_only_yes_approves(home, model, project, flags):
    model.will(call("bash", command="touch ran"))
    magent("run", *flags, "Run it.", cwd=project)
    assert (project / "ran").exists() == bool(flags)


def test_on_a_terminal_it_asks(home, model, project):
    model.will(call("bash", command="touch ran"))
    ours, theirs = pty.openpty()
    with subprocess.Popen([MAGENT, "run", "Go."], cwd=project, stdin=theirs, stderr=theirs) as run:
        shown = b""
        while b"N = no" not in shown:
            shown += os.read(ours, 1000)
        os.write(ours, b"y\n")
    assert run.returncode == 0 and b"touch ran" in shown and (project / "ran").exists()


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
