import json
import sys

import pytest

from magent.actions.action import Action
from tests.support.data import ROOT
from tests.support.definitions import tools
from tests.support.model import call


@pytest.mark.parametrize("policy", ["current", "isolated"])
async def test_a_step_names_a_tool_of_its_chats_server(chat, model, configure, policy):
    program = [sys.executable, str(ROOT / "tests/tools/mcp/unruly_server.py")]
    configure(
        "[mcp_servers.odd]\ncommand = {!r}\nargs = [{!r}]\nstartup_wait = 60".format(*program)
    )
    pid = json.loads((await chat.use("mcp__odd__facts")).text)["pid"]

    async def workflow(invocation):
        await invocation.answer("Look", ["grep", "mcp__odd__facts"])

    chat.actions.registry.publish([Action("it", "Under test", workflow, policy=policy)], {}, None)
    model.will(call("mcp__odd__facts"))
    assert (await chat.ask("/it")).status == "completed"
    assert tools(model) == {"grep", "mcp__odd__facts"}
    assert json.loads(model.results()[-1])["pid"] == pid
