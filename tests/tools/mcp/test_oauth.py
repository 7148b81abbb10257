import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.chat import Chat
from tests.support.setups import notices
from tests.support.waiting import until


@pytest.fixture
def guarded(configure):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        program = [sys.executable, Path(__file__).with_name("oauth_server.py")]
        process = subprocess.Popen([*program, str(listener.fileno())], pass_fds=[listener.fileno()])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        configure(f'mcp_servers.s = {{ url = "{url}", startup_wait = 60 }}')
        yield
        process.kill()
        process.wait()


async def sign_in(chat):
    """As the user's browser would."""
    chat.events.clear()
    login = chat.submit("/mcp login s")
    await until(lambda: "browser" in notices(chat))
    async with httpx.AsyncClient(follow_redirects=True, trust_env=False) as browser:
        await browser.get(re.search(r"http://127\.0\.0\.1:\S+", notices(chat))[0])
    return (await login.outcome).text


async def test_a_sign_in_outlasts_the_session_and_stays_secret(
    guarded, chat, runtime, model, project, home
):
    await chat.ask()
    assert "/mcp login s" in notices(chat) and b"mcp__s" not in model.bodies[-1]
    assert "mcp__s__whoami" in await sign_in(chat)

    later = Chat(runtime, model, project)
    assert (await later.use("mcp__s__whoami")).text == "Bearer […]"
    (store,) = (home / "mcp/tokens").iterdir()
    assert store.stat().st_mode & 0o077 == 0
    later.answer = "reject"
    assert (await later.use("read_file", path=str(store), source="disk")).error

    assert "/mcp login s" in (await chat.ask("/mcp logout s")).text


async def test_a_token_is_refreshed_unasked_until_that_is_refused_too(guarded, chat):
    await chat.ask("/mcp")
    await sign_in(chat)
    await chat.use("mcp__s__revoke", also_refresh=False)
    assert not (await chat.use("mcp__s__revoke", also_refresh=True)).error
    assert "/mcp login s" in (await chat.use("mcp__s__whoami")).text
    assert "mcp__s__whoami" in await sign_in(chat)
