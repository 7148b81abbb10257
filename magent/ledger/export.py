"""A session as a document."""

import re
from collections.abc import Iterator

import msgspec

from magent.content.blocks import for_transcript
from magent.content.markdown import fenced
from magent.content.messages import AssistantMessage, LocalReply, ToolUse, UserMessage
from magent.content.text import printable
from magent.ledger.model import JournalEntry
from magent.ledger.store import Store
from magent.ledger.thread import Thread
from magent.ledger.views import audit_view, transcript_view

# Emacs looks for file-local variables in the first lines, and after the last page break.
_NO_LOCAL_VARIABLES = "\n\n\f\n"


def export_stored(store: Store, session_id: str, format: str) -> str:
    return export(Thread.load(store, session_id), store.journal(session_id), format)


def export(thread: Thread, journal: list[JournalEntry], format: str) -> str:
    if format == "json":
        data = msgspec.json.format(msgspec.json.encode(audit_view(thread, journal))).decode()
        # Control characters that JSON may leave bare, and terminals obey.
        escaped = data.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})
        return re.sub(r"(?i)(?<=local variables):", r"\\u003a", escaped) + "\n"
    parts = _org(thread) if format == "org" else _markdown(thread)
    return printable("\n\n".join(parts)) + _NO_LOCAL_VARIABLES


def _entries(thread: Thread) -> Iterator[tuple[str, str | ToolUse]]:
    for item in transcript_view(thread):
        match body := item.body:
            case UserMessage() if said := " ".join(filter(None, map(for_transcript, body.blocks))):
                undone = ", undone" if thread.turns[item.turn_id - 1].undone else ""
                yield f"You (turn {item.turn_id}{undone})", said
            case AssistantMessage() if body.commentary or body.text:
                yield "Magent", f"{body.commentary}\n\n{body.text}".strip()
            case LocalReply():
                yield "Magent", body.text
            case ToolUse():
                yield f"Tool: {body.title}", body


def _tool_text(use: ToolUse) -> str:
    assert use.result
    return "\n".join(diff.unified() for diff in use.result.diffs) or use.result.for_model()


def _markdown(thread: Thread) -> Iterator[str]:
    yield f"<!-- Magent session {thread.id} -->"
    yield f"# {thread.header.title}"
    for heading, content in _entries(thread):
        yield f"## {heading}"
        yield content if isinstance(content, str) else fenced(_tool_text(content))


def _org(thread: Thread) -> Iterator[str]:
    from magent.content.org import markdown_to_org, org_example, org_line  # noqa: PLC0415

    yield f"# Magent session {thread.id}"
    yield f"#+title: {org_line(thread.header.title)}"
    for heading, content in _entries(thread):
        yield f"* {org_line(heading)}"
        yield (
            markdown_to_org(content, 1)
            if isinstance(content, str)
            else org_example(_tool_text(content))
        )
