import sys

from magent.workspace.processes.environment import own_environment


def test_magents_own_virtual_environment_is_left_out(monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:/usr/bin")
    environment = own_environment()
    assert environment["PATH"] == "/usr/bin" and "VIRTUAL_ENV" not in environment
