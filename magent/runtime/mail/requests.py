"""What one turn can be asked to do."""

from typing import Any

from msgspec import Struct

from magent.config.scope import Scope
from magent.content.blocks import Block
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.permissions.authority import Authority
from magent.runtime.link import Approver


class Say(Struct, frozen=True):
    """Answer with this text, and ask no model."""

    text: str


class Undo(Struct, frozen=True):
    pass


class Redo(Struct, frozen=True):
    pass


class Compact(Struct, frozen=True):
    instruction: str


class Clear(Struct, frozen=True):
    """Send the model nothing of what came before."""


class ShowContext(Struct, frozen=True):
    """List the layers that a turn would get for this prompt."""

    prompt: str


class ShowAuthority(Struct, frozen=True):
    """Say what a turn could do: with every tool, or in the one call that `question` describes."""

    question: str


class ApplyTask(Struct, frozen=True):
    """Merge a background task's worktree into the project."""


class DiscardTask(Struct, frozen=True):
    pass


# Work that takes the place of the agent loop, because it needs the session to itself.
Chore = Say | Undo | Redo | Compact | Clear | ShowContext | ShowAuthority | ApplyTask | DiscardTask


class TurnRequest(Struct, frozen=True):
    blocks: tuple[Block, ...]
    origin: Origin | None = None  # None: as the session last heard
    options: Options = Options()  # for this turn only, over the session's
    tools: tuple[str, ...] | None = None  # an exact list; None for all
    skills: tuple[str, ...] = ()
    ceiling: Authority | None = None  # the most that it may do
    approver: Approver | None = None  # answers its questions, in place of the client
    workspace: Scope | None = None  # where its tools work, if elsewhere: a child's worktree
    part_of: str | None = None  # the invocation that it is a Step of
    in_context: bool = True  # whether later turns send it to the model
    hidden: bool = False  # whether its text is kept from the client
    metadata: dict[str, Any] = {}
    chore: Chore | None = None
