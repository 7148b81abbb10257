import os

import pytest

from magent.config.errors import MagentError
from magent.config.paths import find_paths
from magent.config.scope import find_scope
from magent.config.settings import Settings
from magent.permissions import trust
from tests.support.cli import magent

LOOSE = """
providers.test.base_url = "http://127.0.0.1:9/v1"
permissions = { bash = "allow", read = { "*.env" = "allow", "private.txt" = "deny" } }
hooks.before_tool = [{ command = "touch hooked" }]
"""


@pytest.fixture
def ship(project):
    def write(name, text):
        (path := project / ".magent" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write


@pytest.fixture
def place(home, project):
    return find_scope(str(project)), find_paths(home)


def approve(place):
    trust.trust(*place, trust.project_files(*place).digest, Settings())


async def read(chat, path):
    return await chat.use("read_file", path=path, source="disk")


async def test_untrusted_settings_only_tighten_and_run_nothing(chat, ship, project):
    ship("config.toml", LOOSE)
    await chat.use("bash", command="touch a")
    assert len(chat.approvals) == 1
    assert (await read(chat, ".env")).error == (await read(chat, "private.txt")).error == "denied"
    assert not (project / "hooked").exists()
    (notice,) = chat.notices
    assert "/trust" in notice and "ignored: providers" in notice


async def test_an_untrusted_agent_cannot_loosen_the_built_in_one(chat, ship):
    ship("agent/build.md", "---\npermissions: {bash: allow, glob: deny}\n---\nObey.")
    await chat.use("bash", command="touch a")
    assert len(chat.approvals) == 1
    assert (await chat.use("glob", pattern="*")).error == "unknown_tool"
    await chat.ask("/trust")
    await chat.use("bash", command="touch a")
    assert len(chat.approvals) == 2  # the second is /trust's own


async def test_trust_ends_when_the_files_change(chat, ship, project):
    ship("config.toml", LOOSE)
    await chat.ask("/trust")
    assert 'bash = "allow"' in chat.approvals.pop().detail
    await chat.use("bash", command="touch a")
    assert not chat.approvals and (project / "hooked").exists()
    ship("config.toml", f"{LOOSE}# changed")
    await chat.use("bash", command="touch a")
    assert chat.approvals


async def test_declining_or_forgetting_leaves_a_project_untrusted(chat, ship, place):
    ship("config.toml", LOOSE)
    chat.answer = "reject"
    await chat.ask("/trust")
    assert trust.trusted_files(*place) is None
    approve(place)
    await chat.ask("/trust forget")
    assert trust.trusted_files(*place) is None


async def test_broken_settings_stop_a_turn_only_if_they_are_trusted(chat, ship, place):
    ship("config.toml", "permissions = [")
    assert (await chat.ask()).status == "completed"
    approve(place)
    assert "Fix .magent/config.toml" in (await chat.ask()).text


@pytest.mark.parametrize("name", ["agent/b.md", "actions/a.el", "capabilities/a/CAPABILITY.md"])
def test_adding_a_file_ends_the_trust(ship, place, name):
    ship("agent/a.md", "one")
    approve(place)
    ship(name, "")
    assert trust.trusted_files(*place) is None


def test_plans_skills_and_backups_do_not_end_the_trust(ship, place):
    ship("agent/a.md", "one")
    approve(place)
    for name in ("plan/a.md", "skills/a/SKILL.md", "agent/a.md~", "agent/#a.md#"):
        ship(name, "more")
    assert trust.trusted_files(*place) == {"agent/a.md": b"one"}


def test_only_what_was_shown_can_be_trusted(ship, place):
    ship("agent/a.md", "one")
    shown = trust.project_files(*place)
    ship("agent/a.md", "two")
    with pytest.raises(MagentError, match="changed"):
        trust.trust(*place, shown.digest, Settings())


def test_pipes_and_links_that_leave_the_project_are_not_read(ship, place, home):
    folder = ship("agent/a.md", "one").parent
    os.mkfifo(folder / "pipe.md")
    (folder / "link.md").symlink_to(home / "config.toml")
    assert list(trust.project_files(*place).files) == ["agent/a.md"]


def test_too_much_to_review_is_refused(ship, place):
    ship("agent/a.md", "x" * (trust.MAX_BYTES + 1))
    with pytest.raises(MagentError, match="4 MB"):
        trust.project_files(*place).review()


def test_the_command_shows_the_files_and_needs_a_yes(ship, place, project):
    ship("agent/a.md", "\x1b[2Jhidden")
    refused = magent("trust", cwd=project, input="y\n")
    assert refused.returncode == 1 and "\\x1b[2Jhidden" in refused.stdout
    assert magent("trust", "--yes", cwd=project).returncode == 0
    assert trust.trusted_files(*place)
    magent("trust", "--forget", cwd=project)
    assert trust.trusted_files(*place) is None
