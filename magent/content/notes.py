"""How a note reaches the model: at the end of the message before it, in a tag that only it has."""

import re

from msgspec.structs import replace

from magent.content.blocks import Block, Context, Image, Resource
from magent.content.messages import Note, ToolUse, UserMessage

TAG = "magent-note"
_FORGERY = re.compile(rf"<(?=[\s/]*{TAG})", re.IGNORECASE)

# Joining a note to one of these adds no message, so roles alternate as they did.
Carrier = UserMessage | ToolUse


def unmarked(text: str) -> str:
    """`text`, with nothing left in it that opens or closes a note."""
    return _FORGERY.sub("&lt;", text)


def without_forgeries(message: Carrier) -> Carrier:
    if __name__ not in message.encodings:
        if isinstance(message, UserMessage):
            safe: Carrier = UserMessage(tuple(map(_unmarked_block, message.blocks)))
        elif result := message.result:
            safe = replace(message, result=replace(result, text=unmarked(result.text)))
        else:
            safe = message
        message.encodings[__name__] = None if safe == message else safe
    return message.encodings[__name__] or message


def notes_part(text: str) -> str:
    """The notes that end the text of a tool result."""
    start = text.find(f"\n\n<{TAG}>")
    return text[start:] if start >= 0 else ""


def carrying(message: Carrier, note: Note) -> Carrier:
    """It is the same object each time, so that its encoding is kept."""
    if note.encodings.get("carrier") is not message:
        note.encodings.update(carrier=message, joined=_joined(message, note))
    joined: Carrier = note.encodings["joined"]
    return joined


def _joined(message: Carrier, note: Note) -> Carrier:
    text = f"<{TAG}>\n{unmarked(note.text)}\n</{TAG}>"
    if isinstance(message, UserMessage):
        return UserMessage((*message.blocks, Context(text)))
    assert message.result, "a note follows only a call that has ended"
    return replace(message, result=replace(message.result, text=f"{message.result.text}\n\n{text}"))


def _unmarked_block(block: Block) -> Block:
    match block:
        case Image():
            return block
        case Resource(uri, text):
            return replace(block, uri=unmarked(uri), text=text and unmarked(text))
        case _:
            return replace(block, text=unmarked(block.text))
