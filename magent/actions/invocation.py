"""One run of an Action: what its Workflow is given, and the Steps that it can take."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from magent.content.blocks import Text
from magent.content.events import Outcome
from magent.runtime.messages import TurnRequest
from magent.runtime.state import SessionState
from magent.runtime.submission import Submission

if TYPE_CHECKING:
    from magent.actions.registry import Registry


@dataclass
class Invocation:
    id: str
    argument: str
    request: TurnRequest  # what the user sent
    state: SessionState
    registry: "Registry"
    outcome: Outcome | None = None  # set by a terminal Step

    async def answer(self, prompt: str, tools: tuple[str, ...] = ()) -> None:
        """End with a model turn, streamed to the user."""
        attachments = (block for block in self.request.blocks if not isinstance(block, Text))
        await self._finish(blocks=(Text(prompt), *attachments), tools=tools)

    async def exclusively(self, work: Callable[[SessionState, Submission], Awaitable[str]]) -> None:
        """End with the text that `work` returns. It runs as a turn, with no other beside it."""
        await self._finish(instead=work, in_context=False)

    async def _finish(self, **changes: Any) -> None:
        ticket = self.state.handle.submit(replace(self.request, part_of=self.id, **changes))
        self.outcome = await ticket.outcome
