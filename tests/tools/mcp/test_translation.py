import base64
import re

from hypothesis import given
from hypothesis import strategies as st
from mcp import types

from magent.tools.mcp.translation import to_result, to_spec, tool_name
from tests.support.documents import png

NAMES = st.text("a_ .é", max_size=4) | st.text(min_size=60, max_size=70)


@given(st.sets(st.tuples(NAMES, NAMES), max_size=20))
def test_names_are_distinct_and_fit_every_provider(pairs):
    names = {tool_name(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)


def test_a_schema_is_always_a_plain_object():
    tool = types.Tool(name="t", input_schema={"anyOf": [{"required": ["a"]}]})
    assert to_spec("s", tool).parameters == {"type": "object", "properties": {}}


def test_only_whole_images_of_a_usable_size_reach_the_model():
    files = (png(2, 2), png(2, 2)[:-4], png(9_000, 1), b"<svg/>")
    texts = [*(base64.b64encode(data).decode() for data in files), "?"]
    content = [types.ImageContent(data=d, mime_type="image/jpeg") for d in texts]
    result = to_result(types.CallToolResult(content=content))
    assert [image.mime_type for image in result.images] == ["image/png"]
    assert result.text.count("cannot be shown") == 4


def test_structured_content_stands_in_for_missing_text():
    assert (
        to_result(types.CallToolResult(content=[], structured_content={"a": 1})).text == '{"a":1}'
    )
