import pytest

from tests.support.definitions import write_skill
from tests.support.setups import users


async def skills(chat):
    return set(await chat.actions.commands(chat.session))


@pytest.mark.parametrize("folder", [".claude/skills", ".codex/skills", ".config/opencode/skills"])
async def test_the_model_may_read_another_agents_personal_skill(chat, model, folder):
    path = write_skill(users(folder), "mine", "BODY", "INDEXED")
    assert "BODY" in (await chat.use("read_file", path=str(path), source="disk")).text
    assert b"INDEXED" in model.bodies[0] and not chat.approvals


async def test_skills_in_nested_folders_come_and_go_without_a_restart(chat, project):
    root = project / ".magent/skills"
    write_skill(root / "web/front", "one")
    write_skill(root / "web/front/one/examples", "sample")
    (root / "web/circle").symlink_to(root)
    assert "$one" in await skills(chat) and "$sample" not in await skills(chat)
    write_skill(root / "web/front", "two").unlink()
    assert "$two" not in await skills(chat)
    write_skill(root / "web/front", "two")
    assert "$two" in await skills(chat)
