"""What the tasks of one session share. Nothing outside that session's task tree touches it."""

import contextlib
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import trio
from msgspec import Struct

from magent.config.errors import SettingsError
from magent.config.mcp import McpServer
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.editor.origin import Origin
from magent.ledger.thread import Thread
from magent.providers.choice import key_variables
from magent.runtime.link import Link
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.session.mcp_servers import McpServers
from magent.runtime.session.work import OwnedWork
from magent.tools.kit.jobs import Jobs
from magent.workspace.processes.environment import command_environment
from magent.workspace.undo.recorder import Recorder

if TYPE_CHECKING:
    from magent.runtime.runtime import Runtime


class SessionState(Struct, eq=False, dict=True):
    runtime: "Runtime"
    handle: SessionHandle
    thread: Thread
    link: Link
    work: OwnedWork
    nursery: trio.Nursery  # for chores that do not keep the session open
    action: str | None = None  # the name of the one that is running
    recorder: Recorder | None = None  # of the running turn
    still_recording: trio.Event | None = None  # set once the last turn's record is made

    @functools.cached_property
    def jobs(self) -> Jobs:
        return Jobs(self.thread)

    @functools.cached_property
    def mcp(self) -> McpServers:
        return McpServers(self.nursery)

    def use_mcp_servers(self, servers: dict[str, McpServer]) -> None:
        """Start the client's servers now, so that they are ready by the first prompt."""
        self.link.mcp_servers = servers
        with contextlib.suppress(SettingsError):  # the first prompt will report it
            self.mcp.current(self)

    @property
    def scope(self) -> Scope:
        return self.thread.header.scope

    @property
    def origin(self) -> Origin:
        return self.link.origin

    @property
    def settings(self) -> Settings:
        return self.runtime.settings.current(self.origin.settings)

    @property
    def environment(self) -> Mapping[str, str]:
        """The owning client's environment, provider keys included."""
        return self.origin.environment or self.runtime.environment

    def command_environment(self, settings: Settings) -> dict[str, str]:
        """That environment for a command: without the keys that `settings` name."""
        return command_environment(self.environment, key_variables(settings))
