import json
import sys
from pathlib import Path

from tests.support.definitions import tools
from tests.support.model import call

SERVER = Path(__file__).with_name("many_tools_server.py")


def serve(configure, count):
    arguments = json.dumps([str(SERVER), str(count)])
    program = f'command = "{sys.executable}", args = {arguments}'
    configure(f"mcp_servers.many = {{ {program}, startup_wait = 60 }}")


async def test_a_few_tools_are_all_offered(chat, model, configure):
    serve(configure, 3)
    await chat.ask()
    assert "mcp__many__tool2" in tools(model) and "load_tools" not in tools(model)


async def test_of_many_tools_only_the_loaded_are_offered(chat, model, configure):
    serve(configure, 60)
    model.will(call("load_tools", names=["mcp__many__tool7"]), call("mcp__many__tool7", text="a"))
    await chat.ask()
    first = json.dumps(model.requests[0]["tools"])
    assert "mcp__many__tool59: Does job 59." in first and "xxx" not in first
    assert model.results()[-1] == "tool7" and len(chat.approvals) == 1
    assert model.requests[1]["tools"][-1]["function"]["name"] == "mcp__many__tool7"
    await chat.session.close()
    await chat.reopen()
    await chat.ask()
    assert model.requests[-1]["tools"] == model.requests[1]["tools"] and "bash" in tools(model)


async def test_a_tool_beyond_the_index_is_found_by_a_word(chat, model, configure):
    serve(configure, 500)
    result = await chat.use("load_tools", names=["499"])
    assert "mcp__many__tool499" not in json.dumps(model.requests[0]["tools"])
    assert result.error == "unknown_tool" and "mcp__many__tool499" in result.text
