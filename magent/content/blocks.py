"""The parts of a prompt. They are stored apart, and joined only for a provider."""

from msgspec import Struct


class Text(Struct, frozen=True, tag="text"):
    text: str


class Resource(Struct, frozen=True, tag="resource", omit_defaults=True):
    """An attached file or buffer. Without `text` it is only a pointer."""

    uri: str
    text: str | None = None


class Image(Struct, frozen=True, tag="image"):
    data: str  # base64
    mime_type: str


class Context(Struct, frozen=True, tag="context"):
    """Text that Magent adds for the model. The user did not type it, so no transcript shows it."""

    text: str


Block = Text | Resource | Image | Context


def as_text(block: Block) -> str:
    """What a model reads for `block`."""
    match block:
        case Resource(uri, None):
            return f"<attachment uri={uri!r}/>"
        case Resource(uri, text):
            return f"<attachment uri={uri!r}>\n{text}\n</attachment>"
        case Image():
            return f"[an image of type {block.mime_type}]"
        case _:
            return block.text or ""


def typed_text(blocks: tuple[Block, ...]) -> str:
    return "\n".join(block.text for block in blocks if isinstance(block, Text))


def for_transcript(block: Block) -> str:
    """How a transcript shows a part of a prompt. Attachments are named, not sent again."""
    match block:
        case Text():
            return block.text
        case Resource():
            return f"@{block.uri.removeprefix('file://')}"
        case Image():
            return "[image]"
        case Context():
            return ""
