import json

import psutil

from tests.support.cli import magent
from tests.support.waiting import is_dead, until


async def test_one_daemon_serves_a_state_folder_until_it_is_stopped(home):
    assert magent("serve", "--detach").stdout == f"{home}/server.json\n"
    server = json.loads((home / "server.json").read_text())
    assert set(server) == {"url", "token", "pid"}
    assert magent("serve", "--detach").returncode == 0
    assert "already serves" in magent("serve").stderr
    assert json.loads((home / "server.json").read_text()) == server
    assert magent("stop").returncode == 0
    assert not (home / "server.json").exists()
    await until(lambda: is_dead(server["pid"]))


def test_the_daemon_is_a_new_program_and_no_mere_fork(home, monkeypatch):
    monkeypatch.setenv("MAGENT_HOME", home.name)
    (home.parent / "magent.py").write_text("raise SystemExit('not this one')")
    assert magent("serve", "--detach", cwd=home.parent).stdout == f"{home}/server.json\n"
    daemon = psutil.Process(json.loads((home / "server.json").read_text())["pid"])
    assert "--detach" not in daemon.cmdline() and daemon.cwd() == "/"
