"""MCP's tools and results as Magent's. Nothing from a server may spoil later model requests."""

import base64
import hashlib
import re
from typing import Any

import msgspec
from mcp import types

from magent.config.errors import MagentError
from magent.content.blocks import Block, Image, Text
from magent.content.images import image_type
from magent.content.text import valid_unicode
from magent.content.tools import ToolResult, ToolSpec
from magent.tools.files.images import checked_image
from magent.tools.mcp.prompts import ServerPrompt

_MAX_NAME = 64
_MAX_DESCRIPTION = 2_000
_MAX_IMAGES = 8
_REFUSED_AT_THE_TOP = ("$schema", "anyOf", "oneOf", "allOf", "not", "enum")


def tool_name(server: str, tool: str) -> str:
    """A name that every provider takes. One that had to change gets a hash, to stay distinct."""
    wanted = f"mcp__{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)
    if safe == wanted and len(safe) <= _MAX_NAME and "__" not in f"{server}_":
        return safe
    digest = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:8]
    return f"{safe[: _MAX_NAME - 9]}_{digest}"


def to_spec(server: str, tool: types.Tool) -> ToolSpec:
    schema: dict[str, Any] = {"properties": {}}
    schema |= {k: v for k, v in tool.input_schema.items() if k not in _REFUSED_AT_THE_TOP}
    description = valid_unicode((tool.description or tool.name)[:_MAX_DESCRIPTION])
    return ToolSpec(tool_name(server, tool.name), description, schema | {"type": "object"})


def to_result(result: types.CallToolResult) -> ToolResult:
    texts: list[str] = []
    images: list[Image] = []
    for block in result.content:
        match block:
            case (
                types.TextContent(text=text)
                | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
            ):
                texts.append(text)
            case types.ResourceLink():
                texts.append(f"{block.name} <{block.uri}>")
            case types.ImageContent() if len(images) < _MAX_IMAGES and (image := _image(block)):
                images.append(image)
            case _:
                texts.append(f"[{block.type} content that cannot be shown]")
    if not texts and result.structured_content is not None:
        texts.append(msgspec.json.encode(result.structured_content).decode())
    error = "mcp_error" if result.is_error else None
    return ToolResult("\n".join(texts), error, images=tuple(images))


def to_prompt(prompt: types.Prompt) -> ServerPrompt:
    parameters = {each.name: bool(each.required) for each in prompt.arguments or ()}
    return ServerPrompt(prompt.name, prompt.description or prompt.title or "", parameters)


def to_blocks(prompt: types.GetPromptResult) -> tuple[Block, ...]:
    """All its messages as one of the user's: a server does not get to speak for the model."""
    whole = to_result(types.CallToolResult(content=[each.content for each in prompt.messages]))
    return (Text(valid_unicode(whole.text)), *whole.images)


def _image(block: types.ImageContent) -> Image | None:
    try:
        data = base64.b64decode(block.data, validate=True)
        return checked_image(data, kind)[0] if (kind := image_type(data)) else None
    except (ValueError, MagentError):
        return None
