"""What a tool can reach."""

from collections.abc import Mapping
from typing import Protocol

from msgspec import Struct

from magent.config.paths import Paths
from magent.config.settings import Settings
from magent.content.credentials import Masker
from magent.content.events import Answer, Approval, Event, Inquiry, Replies
from magent.content.messages import ToolUse
from magent.editor.origin import Origin
from magent.editor.protocol import Editor
from magent.ledger.model import Turn
from magent.ledger.thread import Thread
from magent.permissions.audit import Auditor
from magent.permissions.authority import Authority
from magent.permissions.guards.autorun import AutorunPlaces
from magent.tools.kit.jobs import TurnJobs
from magent.tools.kit.output import LiveOutput
from magent.workspace.protocol import Workspace
from magent.workspace.undo.recorder import Recorder
from magent.workspace.undo.review.backlog import Backlog


class User(Protocol):
    """Whoever is at the other end of the session."""

    def show(self, event: Event) -> None: ...

    async def approve(self, approval: Approval) -> Answer: ...

    async def inquire(self, inquiry: Inquiry) -> Replies: ...


class TurnContext(Struct, frozen=True):
    """Fixed for one turn, and shared by its calls."""

    thread: Thread
    turn: Turn
    user: User
    origin: Origin  # its `environment` is the client's whole one, keys included

    workspace: Workspace
    environment: Mapping[str, str]  # for commands: it holds no provider keys
    changes: Recorder
    backlog: Backlog  # this session's own, even where `changes` is its parent's
    jobs: TurnJobs

    authority: Authority
    autorun: AutorunPlaces
    masker: Masker
    audit: Auditor

    @property
    def paths(self) -> Paths:
        return self.authority.paths

    @property
    def settings(self) -> Settings:
        return self.authority.settings

    @property
    def editor(self) -> Editor | None:
        return self.workspace.editor


class Call(Struct, frozen=True):
    """One running tool call."""

    use: ToolUse
    context: TurnContext
    output: LiveOutput  # what was written here is kept if the call is interrupted
