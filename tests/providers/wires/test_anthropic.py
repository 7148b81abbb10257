import json

import pytest

from magent.content.blocks import Image, Text
from magent.content.messages import AssistantMessage, ToolUse, UserMessage
from magent.content.tools import ToolCall, ToolResult
from magent.providers.request import Model, Request
from magent.providers.wires import anthropic
from tests.support.wires import PNG


@pytest.mark.parametrize("images", [(), (Image(PNG, "image/png"),)])
def test_anthropic_gets_no_image_inside_an_error(images):
    call = ToolCall("a", "shot", "{}")
    use = ToolUse(call, "", result=ToolResult("It crashed.", "mcp_error", images=images))
    history = [UserMessage((Text("Go."),)), AssistantMessage(calls=(call,)), use]
    body, _ = anthropic.encode(Request(Model("a/b", "b", "anthropic"), "", history))
    (result,) = json.loads(b"".join(body))["messages"][-1]["content"]
    assert result["is_error"] == (not images) and len(result["content"]) == 1 + len(images)
    assert result["content"][0]["text"].startswith("Error")
