import json
import shutil
import sys
from pathlib import Path

import pytest

from magent.content.events import MenusChanged
from magent.editor.origin import Origin
from tests.support.chat import Chat
from tests.support.definitions import prompt, tools, trust_project, write
from tests.support.model import call
from tests.support.setups import notices, users

HERE = Path(__file__).parent


def python_server(configure, *args):
    table = {"command": sys.executable, "args": list(map(str, args)), "startup_wait": 60}
    for key, value in table.items():
        configure(f"mcp_servers.s.{key} = {json.dumps(value)}")


async def test_a_servers_prompt_is_a_slash_command(chat, model, configure):
    python_server(configure, HERE / "prompt_server.py")
    origin = Origin(environment={"LEAKY_TOKEN": "a1B2c3D4e5F6g7H8", "TEST_KEY": "k"})
    await chat.ask("/mcp__s__triage 7 it is urgent", origin=origin)
    assert prompt(model).startswith("Triage 7 (it is urgent). <masked")
    await chat.ask('/mcp__s__triage note="a b" 8')
    assert prompt(model).startswith("Triage 8 (a b).")
    assert "It needs number" in (await chat.ask("/mcp__s__triage")).text
    assert "No server has" in (await chat.ask("/mcp__s__other")).text
    listed = await chat.actions.commands(chat.session)
    assert listed["mcp__s__triage"] == "Triage an issue number [note]"
    assert MenusChanged() in chat.events and len(model.requests) == 2


async def test_a_projects_servers_start_only_as_they_were_trusted(chat, model, project):
    shutil.copy(HERE / "unruly_server.py", project / "server.py")
    env = {"GIVEN": "${WORD}-${UNSET:-usual}"}
    servers = {
        "odd": {"command": sys.executable, "args": ["server.py"], "env": env, "unknown": 1},
        "keyless": {"type": "http", "url": "http://127.0.0.1/${MISSING}"},
    }
    file = write(project / ".mcp.json", "\ufeff" + json.dumps({"mcpServers": servers}))
    await chat.ask(origin=Origin(environment={"WORD": "word", "TEST_KEY": "k"}))
    assert "mcp__odd__facts" not in tools(model) and "/trust" in notices(chat)
    trust_project(project)
    while "still starting" in (text := (await chat.ask("/mcp")).text):
        pass
    assert "set the variable MISSING" in text
    facts = json.loads((await chat.use("mcp__odd__facts", env=["GIVEN"])).text)
    assert (facts["GIVEN"], facts["cwd"]) == ("word-usual", str(project))
    write(file, file.read_text() + " ")
    await chat.ask()
    assert "mcp__odd__facts" not in tools(model)


@pytest.mark.parametrize("text", ["{", "[]", '{"mcpServers": 3}', '{"mcpServers": {},}'])
async def test_a_broken_project_file_is_named_once_and_the_turn_goes_on(chat, project, text):
    write(project / ".mcp.json", text)
    assert (await chat.ask()).status == (await chat.ask()).status == "completed"
    assert notices(chat).count("Skipped .mcp.json") == 1


async def test_the_model_need_not_wait_for_a_server_whose_tools_are_known(
    chat, runtime, model, project, configure, tmp_path
):
    def open_the_gate(request):
        gate.touch()
        return call("mcp__s__echo", word="late")

    gate = write(tmp_path / "gate", "")
    python_server(configure, HERE / "unruly_server.py", gate)
    await chat.ask()
    gate.unlink()
    model.will(open_the_gate)
    await Chat(runtime, model, project).ask()
    assert "late" in model.results()[-1]
    assert model.requests[0]["tools"] == model.requests[1]["tools"]


async def test_a_tilde_in_an_argument_or_a_variable_is_the_home_folder(chat, configure):
    shutil.copy(HERE / "unruly_server.py", users("server.py"))
    python_server(configure, "~/server.py")
    configure('mcp_servers.s.env = { DATA = "~/data", RANGE = "~1.2" }')
    facts = json.loads((await chat.use("mcp__s__facts", env=["DATA", "RANGE"])).text)
    assert (facts["DATA"], facts["RANGE"]) == (str(users("data")), "~1.2")
