from hypothesis import given
from hypothesis import strategies as st

from magent.content.blocks import Text
from magent.content.messages import AssistantMessage, ToolUse, UserMessage
from magent.content.tools import ToolCall, ToolResult
from magent.runtime.model.transcript import transcript


def tool_use(size):
    return ToolUse(ToolCall("id", "bash", "{}"), "bash", result=ToolResult("o" * size))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3000))), st.integers(0, 5000))
def test_a_transcript_keeps_to_its_length(shapes, length):
    makers = (
        lambda n: UserMessage((Text("u" * n),)),
        lambda n: AssistantMessage("a" * n),
        tool_use,
    )
    assert len(transcript([makers[kind](size) for kind, size in shapes], length)) <= length + 50


def test_a_transcript_loses_old_tool_output_first():
    text = transcript([UserMessage((Text("u" * 900),)), tool_use(1000), tool_use(999)], 2400)
    assert "u" * 900 in text and text.endswith("o" * 999) and "o" * 1000 not in text
