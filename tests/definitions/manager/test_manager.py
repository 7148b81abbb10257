import gzip
import json
import os
import pathlib
import tarfile

import pytest

from magent.config.errors import MagentError
from magent.config.paths import find_paths
from magent.config.settings import Settings
from magent.definitions.manager.manager import SkillManager
from magent.definitions.manager.preflight import SeveralSkills
from magent.definitions.manager.sources import GitHubSource, parse_source
from tests.support.cli import magent
from tests.support.definitions import write_skill
from tests.support.setups import users
from tests.support.site import Page, Site, skill_text, tarball

ARCHIVE = "/acme/tools/tar.gz/HEAD"
FILES = {
    "README.md": "Tools",
    ".claude/skills/tidy/SKILL.md": skill_text("tidy", "A mirror."),
    "skills/tidy/SKILL.md": skill_text("tidy"),
    "skills/tidy/scripts/go.sh": "touch ran",
    "skills/other-folder/SKILL.md": skill_text("lint"),
}


@pytest.fixture
def site():
    with Site() as server:
        server.pages[ARCHIVE] = tarball(FILES)
        yield server


@pytest.fixture
def manager(home, site):
    return SkillManager(find_paths(home), Settings(skill_archive_endpoint=site.url))


@pytest.fixture
def local(tmp_path):
    (tmp_path / "tidy").mkdir()
    (tmp_path / "tidy/SKILL.md").write_text(skill_text("tidy"))
    return tmp_path / "tidy"


async def install(manager, source, skill=None):
    await manager.install(plan := await manager.plan(str(source), "/", skill))
    return plan


def member(name, type=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = type, "tools-HEAD/README.md"
    return info


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("acme/tools@tidy", GitHubSource("acme/tools", skill="tidy")),
        ("https://github.com/acme/tools.git", GitHubSource("acme/tools")),
        ("https://github.com/acme/tools/tree/v1/a/b/", GitHubSource("acme/tools", "v1", "a/b")),
        ("github.com/acme/tools/blob/v1/a/SKILL.md", GitHubSource("acme/tools", "v1", "a")),
    ],
)
def test_each_way_of_naming_a_repository_is_read(text, expected):
    assert parse_source(text, "/") == expected


@pytest.mark.parametrize(
    "text", ["", "./gone", "https://forge.test/a/b", "a/..", "a/b/tree/x/%2e%2e/y", "a\0/b"]
)
def test_a_source_that_is_no_folder_or_repository_is_refused(text):
    with pytest.raises(MagentError, match="is not a folder"):
        parse_source(text, "/")


async def test_a_skill_from_an_archive_arrives_whole_with_its_provenance(manager, home, site):
    plan = await install(manager, "acme/tools@tidy")
    assert "c0ffee" in plan.summary()
    assert "scripts/go.sh" in plan.summary()
    assert (home / "skills/tidy/SKILL.md").read_text() == skill_text("tidy")
    assert os.access(home / "skills/tidy/scripts/go.sh", os.X_OK)
    record = json.loads((home / "skills/tidy/.magent-install.json").read_text())
    assert record["source-id"] == "github:acme/tools#skills/tidy"
    assert (record["schema"], record["commit"]) == (1, "c0ffee")
    assert os.listdir(home / "skills") == ["tidy"]
    assert "authorization" not in site.visits[0].headers


async def test_several_skills_need_a_choice(manager):
    with pytest.raises(SeveralSkills) as several:
        await install(manager, "acme/tools")
    assert several.value.names == ["lint", "tidy"]
    assert (await install(manager, "acme/tools", "lint")).package.folder == "skills/other-folder"


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: tarball(FILES, member("t/skills/tidy/x", tarfile.SYMTYPE)), "is a link"),
        (lambda: tarball(FILES, member("t/skills/tidy/x", tarfile.LNKTYPE)), "is a link"),
        (lambda: tarball(FILES, member("t/skills/tidy/x", tarfile.FIFOTYPE)), "special file"),
        (lambda: tarball(FILES, member("t/skills/tidy/../../../x")), "escaping path"),
        (lambda: tarball(FILES, member("/t/x")), "escaping path"),
        (lambda: tarball(FILES, member("t/skills/tidy/scripts")), "No skill was changed"),
        (lambda: tarball(FILES | {"skills/tidy/big": "0" * 11 * 2**20}), "10 MB"),
        (lambda: tarball(FILES | {f"skills/tidy/{n}": "" for n in range(500)}), "500 files"),
        (lambda: tarball({"tidy/SKILL.md": "No frontmatter"}), "description"),
        (lambda: tarball({"tidy/SKILL.md": skill_text("Tidy_Up")}), "lower-case"),
        (lambda: Page(tarball(FILES).body[:-30]), "damaged"),
        (lambda: Page(gzip.compress(bytes(2**20)) * 502), "unpacks to more"),
        (lambda: Page(status=404), "404"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_archive_is_refused_with_nothing_installed(manager, home, site, make, why):
    site.pages[ARCHIVE] = make()
    with pytest.raises(MagentError, match=why):
        await install(manager, "acme/tools@tidy")
    assert not list(home.glob("skills/*"))


async def test_a_link_elsewhere_in_the_repository_does_no_harm(manager, site):
    site.pages[ARCHIVE] = tarball(FILES, member("t/AGENTS.md", tarfile.SYMTYPE))
    plan = await install(manager, "acme/tools@tidy")
    assert set(plan.package.files) == {"SKILL.md", "scripts/go.sh"}


async def test_a_folder_with_a_link_is_refused(manager, local, home):
    (local / "settings").symlink_to(home)
    with pytest.raises(MagentError, match="is a link"):
        await install(manager, local)


async def test_only_the_same_source_replaces_a_skill_and_never_your_edits(manager, home, local):
    await install(manager, local)
    (local / "SKILL.md").write_text(skill_text("tidy", "Newer."))
    assert (await install(manager, local)).replaces
    with pytest.raises(MagentError, match="already there, from local:"):
        await install(manager, "acme/tools@tidy")
    (home / "skills/tidy/notes.md").write_text("Mine")
    with pytest.raises(MagentError, match="was changed after"):
        await install(manager, local)
    assert "Newer." in (home / "skills/tidy/SKILL.md").read_text()


async def test_an_update_that_was_killed_midway_is_rolled_back(manager, home, local):
    await install(manager, local)
    (home / "skills/.replaced").mkdir()
    (home / "skills/tidy").rename(home / "skills/.replaced/tidy")
    await install(manager, "acme/tools@lint")
    assert sorted(os.listdir(home / "skills")) == ["lint", "tidy"]


async def test_deleting_takes_only_an_exact_name_and_of_a_link_only_the_link(manager, home, local):
    (home / "skills").mkdir()
    (home / "skills/tidy").symlink_to(local)
    for name in ("..", "", "tidy/", str(local)):
        with pytest.raises(MagentError, match="have no skill"):
            await manager.delete(name)
    await manager.delete("tidy")
    assert os.listdir(home / "skills") == []
    assert (local / "SKILL.md").exists()


async def test_the_shared_agents_folder_is_left_alone(manager, home, local):
    shared = pathlib.Path.home() / ".agents/skills"
    shared.mkdir(parents=True)
    with pytest.raises(MagentError, match="leaves to other tools"):
        await install(manager, local.rename(shared / "tidy"))
    (home / "skills").symlink_to(shared)
    with pytest.raises(MagentError, match="leaves to other tools"):
        SkillManager(find_paths(home), Settings())


async def test_an_installed_skill_is_offered_in_a_running_session(manager, chat, local):
    await chat.ask()
    await install(manager, local)
    await chat.ask()
    assert b"testing tidy" in chat.model.bodies[-1]


def test_the_command_finds_installs_lists_and_deletes(configure, site):
    listed = [
        {"id": "acme/tools/lint", "name": "lint\x1b[2J", "source": "", "installs": 3},
        {"id": "acme/tools/tidy", "name": "tidy", "source": "acme/tools", "installs": 1200},
    ]
    site.pages["/search"] = Page(json.dumps({"skills": listed}))
    configure(f'skill_search_endpoint = "{site.url}/search"\nskill_archive_endpoint = "{site.url}"')

    first, second = magent("skills", "find", "clean", "up").stdout.splitlines()
    assert first.split() == ["acme/tools@tidy", "1,200", "installs"]
    assert second.startswith(r"acme/tools@lint\x1b[2J")
    assert site.visits[0].query == {"q": "clean up", "limit": "10"}

    unconfirmed = magent("skills", "install", "acme/tools@tidy")
    assert (unconfirmed.returncode, magent("skills", "list").stdout) == (2, "")
    assert magent("skills", "install", "acme/tools@tidy", "--yes").returncode == 0
    assert magent("skills", "list").stdout == "tidy  github:acme/tools#skills/tidy\n"
    assert magent("skills", "delete", "tidy", "--yes").returncode == 0
    assert magent("skills", "list").stdout == ""


async def test_the_skills_under_emacss_folder_are_listed_kept_and_deleted(home, tmp_path):
    old = write_skill(users(".emacs.d/magent/skills"), "old")
    manager = SkillManager(find_paths(home), Settings(), ["~/.emacs.d"])
    assert [skill.path for skill in await manager.installed()] == [str(old.parent)]
    with pytest.raises(MagentError, match="already there"):
        await manager.plan(str(write_skill(tmp_path, "old").parent), "/")
    await manager.delete("old")
    assert not old.parent.exists()
