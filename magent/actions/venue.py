"""Where an invocation runs."""

from collections.abc import Callable

from msgspec import Struct

from magent.actions.registry import Registry
from magent.config.settings import Settings
from magent.content.credentials import Masker
from magent.content.events import Event, Outcome
from magent.runtime.action_log import ActionLog
from magent.runtime.jobs.hosting import new_child, open_child
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.parent import Parent
from magent.runtime.mail.questions import Describe
from magent.runtime.mail.requests import TurnRequest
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

    def masker(self) -> Masker:
        return Masker(self.runtime.environment_for(self.user.origin))

    async def run_in_child(
        self, label: str, request: TurnRequest, listener: Callable[[Event], None] = lambda _: None
    ) -> Outcome:
        """One turn in a session of its own, with empty history. Cancelling ends it."""
        thread = new_child(self.runtime.store, (await self.session.ask(Describe())).header, label)
        parent = Parent(self.session, self.user.link, label, listener)
        async with open_child(self.runtime, parent, thread) as child:
            return await child.submit(request).outcome_or_crash()

    async def refresh_registry(self) -> None:
        await self.registry.refresh(self.session.scope, self.user.editor)
