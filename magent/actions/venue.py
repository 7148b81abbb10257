"""Where an invocation runs."""

from msgspec import Struct

from magent.actions.registry import Registry
from magent.config.settings import Settings
from magent.runtime.action_log import ActionLog
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.runtime import Runtime


class Venue(Struct, frozen=True):
    """The session that owns an invocation, and what that lends to it."""

    runtime: Runtime
    registry: Registry
    session: SessionHandle
    id: str  # the invocation's, which aborts it
    user: SubmissionLink
    log: ActionLog

    @property
    def settings(self) -> Settings:
        return self.runtime.settings_for(self.user.origin)

    async def refresh_registry(self) -> None:
        await self.registry.refresh(self.session.scope, self.runtime.paths, self.user.editor)
