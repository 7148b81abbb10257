"""All that can be said to a session."""

from typing import Any, Protocol

import trio
from msgspec import Struct

from actors.mailbox import Reply
from magent.content.blocks import Block
from magent.content.events import Outcome
from magent.editor.origin import Origin
from magent.permissions.grants import Grant
from magent.runtime.action_log import ActionLog
from magent.runtime.link import Client, SubmissionLink
from magent.runtime.mail.questions import QuickQuestion, SlowQuestion
from magent.runtime.mail.requests import TurnRequest


class Invocable(Protocol):
    """An Action that is ready to run. The session lends it a link and a log, and nothing else."""

    async def run(self, id: str, user: SubmissionLink, log: ActionLog) -> Outcome: ...


class Submit(Struct, frozen=True, tag=True):
    id: str
    request: TurnRequest
    reply: Reply[Outcome]


class Invoke(Struct, frozen=True, tag=True):
    """Own an Action's invocation, beside the queue. Only the turns that it submits wait there."""

    id: str
    name: str
    invocation: Invocable
    origin: Origin | None
    keeps_place: bool  # later prompts wait until it has submitted its first turn
    reply: Reply[Outcome]


class Steer(Struct, frozen=True, tag=True):
    """Add to the running turn. The reply is False if none is running."""

    blocks: tuple[Block, ...]
    reply: Reply[bool]


class Ask(Struct, frozen=True, tag=True):
    question: QuickQuestion | SlowQuestion
    scope: trio.CancelScope  # the asker cancels it if it stops waiting
    reply: Reply[Any]


class Attach(Struct, frozen=True, tag=True):
    client: Client
    origin: Origin
    replay: bool
    reply: Reply[None]


class Abort(Struct, frozen=True, tag=True):
    """End one submission or invocation and what it started. With no id, end all of them."""

    id: str | None = None


class Detach(Struct, frozen=True, tag=True):
    client: Client


class AddGrants(Struct, frozen=True, tag=True):
    """From a child, to whose question the user answered "always"."""

    grants: tuple[Grant, ...]


class FreePlace(Struct, frozen=True, tag=True):
    """The child agent that `TakePlace` counted has ended."""

    child: str


class Close(Struct, frozen=True, tag=True):
    only_if_abandoned: bool = False


Awaited = Submit | Invoke | Steer | Ask | Attach  # each gets a reply
Told = Abort | Detach | AddGrants | FreePlace | Close
SessionMessage = Awaited | Told
