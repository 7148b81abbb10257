"""One queued or running turn."""

import trio
from msgspec import Struct, field

from actors.mailbox import Reply
from magent.content.events import Outcome, Steered
from magent.content.messages import UserMessage
from magent.editor.origin import Origin
from magent.ledger.model import Options, Turn
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.requests import TurnRequest
from magent.runtime.model.draft import Draft


class QueuedTurn(Struct, eq=False):
    id: str
    request: TurnRequest
    options: Options  # as they stood when it was queued
    turn: Turn
    reply: Reply[Outcome]
    user: SubmissionLink
    draft: Draft
    # Made when the turn is queued, so that an early abort is not lost.
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    steering: list[UserMessage] = []
    _steered: trio.Event = field(default_factory=trio.Event)

    @property
    def origin(self) -> Origin:
        return self.request.origin or self.user.origin

    @property
    def lineage(self) -> tuple[str, ...]:
        """The ids whose abort ends it: its own, and that of the invocation that it is a Step of."""
        return (self.id, self.request.part_of) if self.request.part_of else (self.id,)

    def steer(self, message: UserMessage) -> None:
        self.steering.append(message)
        self._steered.set()
        self.user.show(Steered(message))

    def take_steering(self) -> list[UserMessage]:
        taken, self.steering, self._steered = self.steering, [], trio.Event()
        return taken

    async def until_steered(self) -> None:
        """Return once there is a message that the model has not read."""
        await self._steered.wait()
