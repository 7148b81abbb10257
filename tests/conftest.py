import contextlib
import os
import subprocess

import pytest
from hypothesis import settings

from magent.cli import daemon as daemon_process
from magent.config.paths import find_paths
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.daemon import Daemon
from tests.support.model import Model

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch, tmp_path_factory):
    """No test may reach a real provider, or the developer's own settings and home folder."""
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MAGENT_HOME", os.devnull)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("nobody")))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def model():
    with contextlib.closing(Model()) as server:
        yield server


@pytest.fixture
def home(tmp_path, monkeypatch, model):
    """MAGENT_HOME, with settings that name the scripted model."""
    folder = tmp_path / "magent"
    folder.mkdir()
    (folder / "config.toml").write_text(
        'model = "test/scripted"\n'
        "generate_titles = false\n"  # or a title's request would take a scripted reply
        "project_facts = false\n"  # so that a scripted model gets a prompt and no more
        'web_search_source = "none"\n'  # fails before any request leaves the machine
        f'providers.test = {{ base_url = "{model.url}", api_key_env = "TEST_KEY" }}\n'
    )
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("MAGENT_HOME", str(folder))
    monkeypatch.setenv("TEST_KEY", "secret-test-key")
    yield folder
    daemon_process.stop(find_paths(folder))


@pytest.fixture
def configure(home):
    """Add lines to config.toml."""

    def add(lines):
        with (home / "config.toml").open("a") as file:
            file.write(f"{lines}\n")

    return add


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


@pytest.fixture
async def runtime(home):
    async with open_runtime(find_paths(home)) as opened:
        yield opened


@pytest.fixture
async def chat(runtime, model, project):
    return Chat(runtime, model, project)


@pytest.fixture
def daemon(home):
    process = Daemon(home)
    yield process
    if process.process:
        process.kill()


@pytest.fixture
async def client(daemon):
    async with daemon.connect() as connected:
        yield connected
