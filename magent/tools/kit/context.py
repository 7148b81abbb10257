"""What a tool can reach."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol

import trio
from msgspec import Struct

from magent.config.paths import Paths
from magent.config.settings import Settings
from magent.content.credentials import Masker
from magent.content.events import Answer, Approval, Event
from magent.content.messages import ToolUse
from magent.editor.origin import Origin
from magent.editor.protocol import Editor
from magent.ledger.model import Turn
from magent.ledger.thread import Thread
from magent.permissions.authority import Authority
from magent.permissions.guards.autorun import AutorunPlaces
from magent.tools.kit.jobs import Children, Jobs
from magent.tools.kit.output import LiveOutput
from magent.workspace.protocol import Workspace
from magent.workspace.undo.recorder import Recorder


class User(Protocol):
    """Whoever is at the other end of the session."""

    def show(self, event: Event) -> None: ...

    async def approve(self, approval: Approval) -> Answer: ...


class StartWork(Protocol):
    def __call__(self, name: str, work: Callable[[], Awaitable[None]]) -> trio.CancelScope:
        """Run `work` under the session. It outlives this turn, unless this turn is aborted."""


class TurnContext(Struct, frozen=True):
    """Fixed for one turn, and shared by its calls."""

    paths: Paths
    settings: Settings
    thread: Thread
    turn: Turn
    agent: str
    origin: Origin
    user: User
    editor: Editor | None
    workspace: Workspace
    authority: Authority
    environment: Mapping[str, str]  # for commands: it holds no provider keys
    keys: Mapping[str, str]  # the client's whole environment, for a tool that needs a key
    jobs: Jobs
    children: Children
    start_work: StartWork
    until_steered: Callable[[], Awaitable[None]]
    changes: Recorder
    masker: Masker
    autorun: AutorunPlaces


class Call(Struct, frozen=True):
    """One running tool call."""

    use: ToolUse
    context: TurnContext
    output: LiveOutput  # what was written here is kept if the call is interrupted
