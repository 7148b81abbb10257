import functools

import pytest
import trio
from trio_websocket import serve_websocket

from magent.cli import daemon
from magent.config.paths import find_paths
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


async def refuse(request):
    await request.reject(403)


async def hang_up(request):
    await (await request.accept()).get_message()


@pytest.mark.parametrize("handler", [refuse, hang_up])
async def test_a_daemon_that_drops_the_connection_is_reported_with_a_cure(home, nursery, handler):
    server = await nursery.start(functools.partial(serve_websocket, handler, "127.0.0.1", 0, None))
    paths = find_paths()
    with daemon.claim(paths), daemon.announced(paths, f"ws://127.0.0.1:{server.port}/", "token"):
        result = await trio.to_thread.run_sync(magent, "status")
    assert result.returncode == 1
    assert result.stderr.startswith("magent: The daemon dropped the connection. If Magent was")
