"""ACP content blocks, to and from ours."""

from typing import Any

from msgspec import Struct

from magent.config.errors import MagentError
from magent.content.blocks import Block, Image, Resource, Text

MAX_PROMPT = 16 * 2**20


class _Block(Struct, frozen=True, tag_field="type", rename="camel"):
    pass


class _Text(_Block, frozen=True, tag="text"):
    text: str


class _Image(_Block, frozen=True, tag="image"):
    data: str
    mime_type: str


class _Link(_Block, frozen=True, tag="resource_link"):
    uri: str


class _Contents(Struct, frozen=True):
    uri: str
    text: str | None = None  # a binary resource is passed on as a pointer


class _Embedded(_Block, frozen=True, tag="resource"):
    resource: _Contents


ContentBlock = _Text | _Image | _Link | _Embedded


def to_blocks(prompt: list[ContentBlock]) -> tuple[Block, ...]:
    blocks = tuple(_ours(b) for b in prompt if not isinstance(b, _Text) or b.text.strip())
    if not blocks:
        raise MagentError("The prompt is empty.", "invalid")
    size = sum(len(b.data if isinstance(b, Image) else b.text or "") for b in blocks)
    if size > MAX_PROMPT:
        raise MagentError(
            f"This prompt is {size / 2**20:.0f} MB, and the limit is {MAX_PROMPT // 2**20} MB. "
            "Name large files instead of attaching them.",
            "invalid",
        )
    return blocks


def _ours(block: ContentBlock) -> Block:
    match block:
        case _Text():
            return Text(block.text)
        case _Image():
            return Image(block.data, block.mime_type)
        case _Link():
            return Resource(block.uri)
        case _Embedded():
            return Resource(block.resource.uri, block.resource.text)


def text_block(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
