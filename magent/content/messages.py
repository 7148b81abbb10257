"""What a conversation is made of. The ledger stores these, so their fields are a stored format."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from magent.content.blocks import Block
from magent.content.tools import ToolCall, ToolKind, ToolResult
from magent.content.usage import Usage

Ending = Literal["stop", "length", "refusal", "interrupted"]


class Entry(Struct, frozen=True, omit_defaults=True, dict=True):
    @cached_property
    def encodings(self) -> dict[Hashable, Any]:
        """Where a wire format keeps its bytes, so that history is encoded only once."""
        return {}


class UserMessage(Entry, frozen=True, tag="user"):
    blocks: tuple[Block, ...]


class AssistantMessage(Entry, frozen=True, tag="assistant"):
    text: str = ""
    commentary: str = ""  # shown to the user, and never the turn's result
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    ending: Ending = "stop"
    model: str = ""
    native: Any = None  # signed or opaque parts, for the model that made them and no other
    usage: Usage | None = None
    refusal_reason: str = ""  # as the provider gave it, apart from the text


class ToolUse(Entry, frozen=True, tag="tool"):
    call: ToolCall
    title: str
    kind: ToolKind = "other"
    result: ToolResult | None = None


class Summary(Entry, frozen=True, tag="summary"):
    """Stands in for all that came before, except the items that it names as `kept`."""

    message: UserMessage
    kept: tuple[int, ...] = ()
    usage: Usage | None = None


class Note(Entry, frozen=True, tag="note"):
    """What Magent told the model. No transcript shows it."""

    key: str  # what it is about
    text: str


class Clearing(Entry, frozen=True, tag="clearing"):
    """From here on, the model gets one line in place of each of these tool results."""

    stubs: dict[int, str]  # by item id
    tokens: int  # about how many that saves


class LocalReply(Entry, frozen=True, tag="local"):
    """What Magent itself answered, with no model."""

    text: str


class StepRecord(Entry, frozen=True, tag="step"):
    """The activity of one Workflow Step."""

    label: str
    kind: str
    details: dict[str, Any] = {}


Message = UserMessage | AssistantMessage | ToolUse
ItemBody = Message | Summary | Note | Clearing | LocalReply | StepRecord
