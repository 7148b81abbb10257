import pytest
import trio

from magent.config.errors import MagentError
from magent.config.paths import find_paths
from magent.config.settings import Settings
from magent.definitions.manager.manager import SkillManager
from tests.support.acp import MAGENT
from tests.support.definitions import write_skill
from tests.support.setups import users
from tests.support.waiting import until


async def test_the_skills_under_emacss_folder_are_listed_kept_and_deleted(home, tmp_path):
    old = write_skill(users(".emacs.d/magent/skills"), "old")
    manager = SkillManager(find_paths(home), Settings(), ["~/.emacs.d"])
    assert [skill.path for skill in await manager.installed()] == [str(old.parent)]
    with pytest.raises(MagentError, match="already there"):
        await manager.plan(str(write_skill(tmp_path, "old").parent), "/")
    await manager.delete("old")
    assert not old.parent.exists()


async def test_an_open_chat_learns_of_a_skill_without_a_turn(client, project, tmp_path):
    def listed():
        updates = client.of_kind(session, "available_commands_update")
        return {each["name"] for each in updates[-1]["availableCommands"]} if updates else set()

    session = await client.new_session(project)
    await until(listed)
    source = write_skill(tmp_path, "fresh").parent
    await trio.run_process([MAGENT, "skills", "install", "--yes", source], capture_stdout=True)
    await until(lambda: "$fresh" in listed())
    await client.call("_magent/skill-manager/delete", name="fresh")
    await until(lambda: "$fresh" not in listed())
