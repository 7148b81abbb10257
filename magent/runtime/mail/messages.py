"""What can be said to a session."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from actors.mailbox import Reply
from magent.config.scope import Scope
from magent.content.blocks import Block
from magent.content.events import Outcome
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.permissions.authority import Authority
from magent.runtime.link import Approver, Client

if TYPE_CHECKING:
    from magent.runtime.session.state import SessionState
    from magent.runtime.turn.submission import QueuedTurn


class TurnRequest(Struct, frozen=True):
    """Everything that one turn is asked to do."""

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
    # Takes the place of the agent loop, for commands that need the session to themselves.
    instead: "Callable[[SessionState, QueuedTurn], Awaitable[str]] | None" = None


class Submit(Struct, frozen=True, tag=True):
    id: str
    request: TurnRequest
    reply: Reply[Outcome]


class Invoke(Struct, frozen=True, tag=True):
    """Run an Action's invocation beside the queue. Only its agent Steps wait their turn."""

    id: str
    name: str
    run: "Callable[[SessionState, str], Awaitable[Outcome]]"
    reply: Reply[Outcome]
    keeps_place: bool = False  # later prompts wait until it has queued its first turn


class Steer(Struct, frozen=True, tag=True):
    """Add to the running turn. The reply is False if none is running."""

    blocks: tuple[Block, ...]
    reply: Reply[bool]


class Abort(Struct, frozen=True, tag=True):
    """End one submission or invocation and what it started. With no id, end all of them."""

    id: str | None = None


class Attach(Struct, frozen=True, tag=True):
    client: Client
    origin: Origin
    replay: bool
    reply: Reply[None]


class Detach(Struct, frozen=True, tag=True):
    client: Client


class Consult(Struct, frozen=True, tag=True):
    """Run a quick function on the session's state, inside the session."""

    function: "Callable[[SessionState], Any]"
    reply: Reply[Any]


class Close(Struct, frozen=True, tag=True):
    only_if_abandoned: bool = False


SessionMessage = Submit | Invoke | Steer | Abort | Attach | Detach | Consult | Close
