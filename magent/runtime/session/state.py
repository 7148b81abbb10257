"""What the tasks of one session share. Only this folder may import it."""

import trio

from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.definitions.skills.library import Library, open_library
from magent.ledger.thread import Thread
from magent.permissions.authority import Authority
from magent.permissions.grants import Grants
from magent.runtime.changes.history import ChangeHistory
from magent.runtime.changes.recording import Recordings
from magent.runtime.jobs.children import JobSite
from magent.runtime.jobs.work import OwnedWork
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.parent import InheritedGrants
from magent.runtime.mail.questions import GetMcpTools, Occupy
from magent.runtime.model.requester import Requester
from magent.runtime.session.mcp_servers import McpServers
from magent.runtime.session.setup import SessionSetup
from magent.runtime.tasks.record import workplace
from magent.runtime.turn.preparation import Supplies, authority_outside_turn
from magent.tools.kit.jobs import Jobs
from magent.tools.kit.tool import Tools
from magent.workspace.host import open_workspace


class SessionState:
    def __init__(self, setup: SessionSetup, thread: Thread, nursery: trio.Nursery) -> None:
        services, parent = setup.services, setup.parent
        self.services, self.handle, self.link = services, setup.handle, setup.link
        self.thread = thread
        self.nursery = nursery  # for tasks that do not keep the session open
        self.work = OwnedWork(nursery, on_end=self.handle.close_if_abandoned)
        self.jobs = Jobs(thread, self.link.status.list_jobs)
        self.recordings = Recordings(services, thread, nursery, parent.recorder if parent else None)
        self.mcp = McpServers(services, self.link, thread.header, nursery)
        self.grants = (
            InheritedGrants(services.paths, services.store, self.handle.root)
            if parent
            else Grants(services.paths, self.scope, thread)
        )
        self.child_agents: set[str] = set()  # in a root session: all that are running below it
        self.occupant: Occupy | None = None  # the Action that is running
        self._host, self._works_for = setup.host, setup.works_for

    @property
    def scope(self) -> Scope:
        return self.thread.header.scope

    @property
    def workplace(self) -> Scope:
        """Where its tools work: a background task's worktree, or else `scope`."""
        return workplace(self.thread)

    @property
    def settings(self) -> Settings:
        return self.services.settings_for(self.link.origin)

    def supplies(self) -> Supplies:
        jobs = JobSite(self._host, self.handle, self.thread.header, self.jobs, self.work)
        return Supplies(self.services, self.thread, self.grants, jobs, self.mcp_tools)

    def requester(self, submission: str | None = None) -> Requester:
        user = SubmissionLink(self.link, submission)
        return Requester(self.services, self.settings, self.thread, user)

    def library(self) -> Library:
        return open_library(self.scope, self.services.paths, self.settings, self.link.origin)

    def history(self) -> ChangeHistory:
        return ChangeHistory(
            self.services.paths,
            self.thread,
            open_workspace(self.workplace, self.link.editor),
            self.recordings.backlog,
        )

    def authority(self) -> Authority:
        """That of the session's own agent, outside any turn."""
        settings, root = self.settings, self.workplace.directory.removeprefix(self.scope.remote)
        name, origin = self.thread.header.options.agent, self.link.origin
        return authority_outside_turn(name, self.scope, settings, self.grants, origin, root)

    async def mcp_tools(self) -> Tools:
        if self._works_for and not self._works_for.closed.is_set():
            return await self._works_for.ask(GetMcpTools())
        return await self.mcp.tools()
