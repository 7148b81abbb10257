import importlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import trio

from magent.runtime.mail.questions import ReportMcpServers
from tests.support.acp import MAGENT, AcpError
from tests.support.model import call
from tests.support.setups import notices
from tests.support.waiting import is_dead, until

HERE = Path(__file__).parent
UNRULY = str(HERE / "unruly_server.py")
TIME = str(Path(MAGENT).with_name("mcp-server-time"))


@pytest.fixture
def add_server(configure):
    def add(name="odd", *args, **table):
        program = {} if "url" in table else {"command": sys.executable, "args": [UNRULY, *args]}
        for key, value in (program | {"startup_wait": 60} | table).items():
            configure(f"mcp_servers.{name}.{key} = {json.dumps(value)}")

    return add


def running(program):
    children = (child for child in psutil.Process().children() if not is_dead(child.pid))
    return [child for child in children if program in child.cmdline()]


async def offered(chat):
    assert (await chat.ask()).status == "completed"
    names = (tool["function"]["name"] for tool in chat.model.requests[-1]["tools"])
    return {name for name in names if name.startswith("mcp__")}


async def until_listed(chat, text):
    """Asking also wakes a server that has stopped."""
    with trio.fail_after(30):
        while text not in "".join(await chat.session.ask(ReportMcpServers())):
            await trio.sleep(0.02)


async def facts(chat, *env):
    return json.loads((await chat.use("mcp__odd__facts", env=env)).text)


async def test_a_real_server_is_called_killed_restarted_and_called_again(chat, add_server):
    def process():
        return running(TIME)[0]

    add_server("time", command=TIME, args=[])
    assert (
        "Asia/Tokyo" in (await chat.use("mcp__time__get_current_time", timezone="Asia/Tokyo")).text
    )
    (first := process()).kill()
    await until(lambda: "time stopped" in notices(chat))
    assert "+00:00" in (await chat.use("mcp__time__get_current_time", timezone="UTC")).text
    assert process().pid != first.pid
    assert (await chat.use("mcp__time__get_current_time", timezone="Mars")).error == "mcp_error"
    assert chat.model.requests[0]["tools"] == chat.model.requests[-1]["tools"]


async def test_calls_ask_and_always_covers_one_tool(chat, add_server, home):
    add_server()
    arguments = {"path": "../x", "command": "a; b", "reason": "mine"}
    chat.answer = "always"
    assert json.loads((await chat.use("mcp__odd__echo", **arguments)).text) == arguments
    assert "a; b" in chat.approvals[0].detail
    chat.answer = "reject"
    assert not (await chat.use("mcp__odd__echo")).error
    assert (await chat.use("mcp__odd__crash")).error == "rejected"
    await until(lambda: any("mcp__odd__echo" in f.read_text() for f in home.glob("audit/*.jsonl")))


async def test_rules_match_tool_names(chat, add_server, configure):
    add_server()
    configure('permissions.mcp = { "mcp__odd__e*" = "allow", "*" = "deny" }')
    assert not (await chat.use("mcp__odd__echo")).error
    assert (await chat.use("mcp__odd__facts")).error in ("denied", "unknown_tool")
    assert not chat.approvals


async def test_a_server_gets_its_own_key_and_no_other(chat, add_server, project):
    chat.runtime.environment["ODD_KEY"] = "its-own"
    add_server(api_key_env="ODD_KEY", **{"env.GIVEN": "yes"})
    seen = await facts(chat, "TEST_KEY", "ODD_KEY", "GIVEN")
    assert (seen["TEST_KEY"], seen["ODD_KEY"], seen["GIVEN"]) == (None, "its-own", "yes")
    assert seen["cwd"] != str(project)
    assert (await chat.use("bash", command='echo "<$ODD_KEY>"')).text == "<>\n"


async def test_a_change_of_settings_restarts_the_server(chat, add_server, configure, project):
    add_server()
    first = await facts(chat)
    configure("mcp_servers.odd.in_project = true")
    assert (await facts(chat))["cwd"] == str(project)
    await until(lambda: is_dead(first["pid"]))


async def test_a_crash_fails_the_call_and_a_crash_loop_costs_only_its_tools(chat, add_server):
    add_server(tools=["crash"], **{"env.TOKEN": "synthetic-token"})
    add_server("good", tools=["echo"])
    result = await chat.use("mcp__odd__crash")
    assert "out of cheese […]" in result.text
    assert result.error == "mcp_stopped"
    while "left off" not in notices(chat):
        await chat.use("mcp__odd__crash")
    assert await offered(chat) == {"mcp__good__echo"}
    assert "mcp__odd__crash" in (await chat.ask("/mcp restart odd")).text


async def test_a_missing_program_is_named_and_the_turn_goes_on(chat, add_server):
    add_server(command="no-such-mcp-server")
    assert not await offered(chat)
    assert "no-such-mcp-server" in notices(chat)


async def test_a_slow_server_joins_a_later_turn(chat, add_server, tmp_path):
    add_server("odd", str(tmp_path / "go"), startup_wait=0)
    assert not await offered(chat)
    assert "still starting" in notices(chat)
    (tmp_path / "go").touch()
    await until_listed(chat, "mcp__odd__echo")
    assert "mcp__odd__echo" in await offered(chat)


async def test_a_server_that_never_starts_is_given_up(chat, add_server, tmp_path):
    add_server("odd", str(tmp_path / "never"), startup_timeout=0.2)
    assert not await offered(chat)
    assert "did not start in 0.2 s" in notices(chat)


async def test_a_frozen_server_is_killed_and_replaced(chat, add_server):
    add_server(call_timeout=2)
    first = await facts(chat)
    assert (await chat.use("mcp__odd__freeze")).error == "timeout"
    await until(lambda: "no longer answers" in notices(chat))
    assert is_dead(first["pid"])
    await until_listed(chat, "mcp__odd__facts")
    assert (await facts(chat))["pid"] != first["pid"]


async def test_an_abort_cancels_the_call_and_keeps_the_server(chat, add_server, tmp_path):
    add_server()
    first = await facts(chat)
    chat.model.will(call("mcp__odd__stall", touch=str(tmp_path / "called")))
    ticket = chat.submit("Wait.")
    await until((tmp_path / "called").exists)
    chat.session.abort()
    assert (await ticket.outcome).status == "interrupted"
    after = await facts(chat)
    assert (after["pid"], len(after["cancelled"])) == (first["pid"], 1)


async def test_a_long_result_is_truncated_and_an_endless_one_refused(chat, add_server):
    add_server()
    assert len((await chat.use("mcp__odd__flood", size=10**6)).text) < 15_000
    assert "more than 32 MB" in (await chat.use("mcp__odd__flood", size=33 * 2**20)).text


async def test_a_changed_list_of_tools_is_followed(chat, add_server):
    add_server()
    await chat.use("mcp__odd__grow")
    await until_listed(chat, "mcp__odd__grown")
    assert not (await chat.use("mcp__odd__grown")).error


async def test_a_child_agent_uses_its_parents_server(chat, add_server):
    add_server()
    first = await facts(chat)

    steps = {
        "Start a child.": call("spawn_agent", agent="general", prompt="Get the facts."),
        "Get the facts.": call("mcp__odd__facts"),
        "Wait for it.": call("wait_agent"),
    }

    def script(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            return last["content"]
        return next(step for prompt, step in steps.items() if last["content"].startswith(prompt))

    chat.model.script = script
    await chat.ask("Start a child.")
    assert str(first["pid"]) in (await chat.ask("Wait for it.")).text


async def test_closing_the_session_leaves_no_process(chat, add_server):
    add_server()
    seen = await facts(chat)
    await chat.session.close()
    await until(lambda: is_dead(seen["pid"]) and is_dead(seen["child"]))


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_a_server_over_http_gets_its_key(chat, add_server, transport):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, HERE / "http_server.py", transport, str(listener.fileno())]
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        process = subprocess.Popen(command, pass_fds=[listener.fileno()])
    try:
        chat.runtime.environment["WEB_KEY"] = "its-own"
        add_server("web", url=url, transport=transport, api_key_env="WEB_KEY")
        assert (await chat.use("mcp__web__header", name="authorization")).text == "Bearer its-own"
    finally:
        process.kill()
        process.wait()
    assert (await chat.use("mcp__web__header", name="host")).error in ("mcp_stopped", "mcp_error")


async def test_a_clients_servers_serve_each_way_of_opening(daemon, model, project):
    def servers(way):
        env = [{"name": "WAY", "value": way}]
        return [{"name": "odd", "command": sys.executable, "args": [UNRULY], "env": env}]

    async def check(session, way):
        while "mcp__odd__facts" not in json.dumps(model.requests[-1:]):
            await client.prompt(session, "Ready?")
        model.will(call("mcp__odd__facts", env=["WAY"]))
        await client.prompt(session, "Go.")
        seen = json.loads(model.results()[-1])
        assert seen["WAY"] == way
        model.requests.clear()
        return seen

    async with daemon.connect() as client:
        with pytest.raises(AcpError, match="Fix 'bad' in mcpServers"):
            await client.new_session(project, mcpServers=[{"name": "bad"}])
        session = await client.new_session(project, mcpServers=servers("new"))
        seen = [await check(session, "new")]
        for way in ("load", "resume", "fork"):
            params = {"sessionId": session, "cwd": str(project), "mcpServers": servers(way)}
            opened = await client.call(f"session/{way}", **params)
            seen.append(await check(opened.get("sessionId", session), way))
        daemon.kill()
        await until(lambda: all(is_dead(each["pid"]) and is_dead(each["child"]) for each in seen))


def test_the_sdk_is_not_imported_without_a_server(home, project):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    run = subprocess.run([MAGENT, "run", "Hi"], cwd=project, env=environment, capture_output=True)
    imported = {line.rpartition(b"|")[2].strip() for line in run.stderr.splitlines()}
    assert b"trio" in imported
    assert not imported & {b"mcp", b"pydantic", b"lxml", b"markdown_it", b"genai_prices"}


async def test_a_server_starts_up_while_the_sdk_is_imported(chat, add_server, monkeypatch):
    running_by_then, import_module = [], importlib.import_module

    def watched(name, package=None):
        if name == "magent.tools.mcp.connection":
            running_by_then.append(trio.from_thread.run(until, lambda: bool(running(UNRULY))))
        return import_module(name, package)

    monkeypatch.setattr(importlib, "import_module", watched)
    add_server()
    assert "mcp__odd__facts" in await offered(chat)
    assert running_by_then == [True]
