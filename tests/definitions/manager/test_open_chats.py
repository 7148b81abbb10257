import trio

from tests.support.acp import MAGENT
from tests.support.definitions import write_skill
from tests.support.waiting import until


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
