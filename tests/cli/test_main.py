import subprocess
import sys

import pytest

from magent.cli.main import main
from magent.cli.parser import command_names
from tests.support.acp import MAGENT
from tests.support.cli import magent


@pytest.mark.parametrize("command", command_names())
def test_each_command_has_help(command):
    result = magent(command, "--help")
    assert result.returncode == 0 and f"usage: magent {command}" in result.stdout


def test_bash_completes_commands():
    script = f"""source <({MAGENT} completion bash)
                 COMP_WORDS=(magent se); COMP_CWORD=1
                 $(complete -p magent | sed 's/.*-F \\([^ ]*\\).*/\\1/')
                 echo "${{COMPREPLY[@]}}" """
    completed = subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout
    assert completed.split() == ["serve", "sessions"]


def test_a_closed_pipe_ends_it_quietly(home, model, project):
    model.will("line\n" * 100_000)
    result = subprocess.run(
        f"{MAGENT} run Go | head -n 1", shell=True, cwd=project, capture_output=True
    )
    assert (result.stdout, result.stderr) == (b"line\n", b"")


@pytest.mark.parametrize("command", ["agents", "sessions", "run Hi."])
def test_a_folder_that_was_removed_is_named(home, tmp_path, command):
    (gone := tmp_path / "gone").mkdir()
    line = ["sh", "-c", f'rmdir ../gone; exec "$0" {command}', MAGENT]
    result = subprocess.run(line, cwd=gone, input="", capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert result.stderr == "magent: The current folder has been removed. Change to another.\n"


def test_windows_is_told_to_use_wsl(monkeypatch, capsys):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert main() == 1
    assert "Use WSL" in capsys.readouterr().err
