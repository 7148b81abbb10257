import json
import sys

import psutil
import pytest

from magent.cli.main import main
from tests.support.acp import AcpError
from tests.support.cli import magent


def test_the_daemon_is_a_new_program_and_no_mere_fork(home, monkeypatch):
    monkeypatch.setenv("MAGENT_HOME", home.name)
    (home.parent / "magent.py").write_text("raise SystemExit('not this one')")
    assert magent("serve", "--detach", cwd=home.parent).stdout == f"{home}/server.json\n"
    daemon = psutil.Process(json.loads((home / "server.json").read_text())["pid"])
    assert "--detach" not in daemon.cmdline() and daemon.cwd() == "/"


def test_windows_is_told_to_use_wsl(monkeypatch, capsys):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert main() == 1
    assert "Use WSL" in capsys.readouterr().err


async def test_a_client_can_authenticate_once_there_is_a_model(client, home):
    (way,) = (await client.call("initialize", protocolVersion=1))["authMethods"]
    assert await client.call("authenticate", methodId=way["id"]) == {}
    (home / "config.toml").unlink()
    with pytest.raises(AcpError, match="export ANTHROPIC_API_KEY"):
        await client.call("authenticate", methodId=way["id"])
