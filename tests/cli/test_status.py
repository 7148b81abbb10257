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
    assert printed.endswith(f"└─ session {session}\n   └─ turn 1\n      └─ tool make\n")
