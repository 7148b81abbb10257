import trio

from tests.support.cli import magent
from tests.support.model import call
from tests.support.waiting import until


async def test_status_prints_the_live_tree(client, model, project):
    client.choice = None
    model.will(call("bash", command="make"))
    session = await client.new_session(project)
    await client.begin_prompt(session, "Build.")
    await until(lambda: client.asked)
    printed = (await trio.to_thread.run_sync(magent, "status")).stdout
    assert f"└─ session {session}\n   └─ turn 1\n      └─ tool make\nSpace used" in printed


def test_status_shows_the_space_used_even_with_no_daemon(home):
    (home / "kept/old").mkdir(parents=True)
    (home / "kept/old/big").write_bytes(b"x" * 3 * 2**20)
    assert "kept copies 3.0 MB" in magent("status").stdout
