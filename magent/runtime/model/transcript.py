"""A conversation as plain text for the compaction agent, shrunk to a given length."""

from collections.abc import Iterator, Sequence

from magent.content.blocks import as_text
from magent.content.messages import AssistantMessage, Message, ToolUse, UserMessage
from magent.content.text import shorten

_STUB = 100  # characters kept from each end of a shrunken entry


def transcript(messages: Sequence[Message], length: int) -> str:
    """Tool calls shrink first, then replies, oldest first. What the user said goes last."""
    entries = [entry for message in messages for entry in _entries(message)]
    texts = [f"[{speaker}]\n{text}" for speaker, text in entries]
    excess = sum(len(text) + 2 for text in texts) - length
    for speaker in ("tool result", "tool call", "assistant"):
        for index, text in enumerate(texts):
            if excess > 0 and entries[index][0] == speaker:
                end = max(_STUB, (len(text) - excess) // 2 - _STUB // 4)
                texts[index] = min(text, shorten(text, end, end), key=len)
                excess -= len(text) - len(texts[index])
    return shorten("\n\n".join(texts), length // 2, length - length // 2)


def _entries(message: Message) -> Iterator[tuple[str, str]]:
    match message:
        case UserMessage(blocks):
            yield "user", "\n\n".join(map(as_text, blocks))
        case AssistantMessage():
            if said := f"{message.commentary}\n{message.text}".strip():
                yield "assistant", said
        case ToolUse(call, _, _, result):
            yield "tool call", f"{call.name} {call.arguments}"
            if result:
                yield "tool result", result.for_model()
