"""A session's FIFO: one running turn, and the one place that settles it."""

import contextlib
from collections import deque

from actors.tree import Name
from magent.config.errors import MagentError
from magent.content.blocks import Block
from magent.content.events import Outcome
from magent.content.messages import UserMessage
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.messages import Submit
from magent.runtime.model.draft import Draft
from magent.runtime.overview.unread import note_ending
from magent.runtime.queued_turn import QueuedTurn
from magent.runtime.session.performing import perform
from magent.runtime.session.state import SessionState
from magent.runtime.turn.failure import fail_turn

MAX_QUEUED = 1000


class TurnQueue:
    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._waiting: deque[QueuedTurn] = deque()
        self.running: QueuedTurn | None = None

    def add(self, message: Submit) -> None:
        state, request = self._state, message.request
        if len(self._waiting) >= MAX_QUEUED:
            raise MagentError(f"{MAX_QUEUED} prompts are already waiting in this session.", "busy")
        state.link.origin = request.origin or state.link.origin
        metadata = request.metadata | ({"hidden": True} if request.hidden else {})
        named = request.part_of or message.id  # the id that the client knows
        turn = state.thread.queue_turn(
            UserMessage(request.blocks), request.in_context, metadata, named
        )
        options = request.options.over(state.thread.header.options)
        user = SubmissionLink(state.link, named, request.approver)
        draft = Draft((lambda event: None) if request.hidden else user.show)
        queued = QueuedTurn(message.id, request, options, turn, message.reply, user, draft)
        self._waiting.append(queued)
        if self.running:
            with contextlib.suppress(MagentError):  # its turn will try again, and report it
                state.thread.save()
        self._advance()

    def steer(self, blocks: tuple[Block, ...]) -> bool:
        running = self.running
        if not running or running.scope.cancel_called or running.request.chore:
            return False  # no sample is to come
        running.steer(UserMessage(blocks))
        return True

    def abort(self, target: str | None) -> None:
        """End the submissions that are, or are part of, `target`. None means all."""
        for queued in filter(None, (self.running, *self._waiting)):
            if target is None or target in queued.lineage:
                self._state.work.abort(queued.id)
                queued.scope.cancel()
                if queued is not self.running:
                    self._waiting.remove(queued)
                    self._settle(queued, Outcome("dropped"))

    def end(self, crash: MagentError | None) -> None:
        """Settle all that is left, once the session's tasks have stopped."""
        for queued in filter(None, (self.running, *self._waiting)):
            if crash:
                self._settle(queued, fail_turn(queued.turn, crash))
            else:
                is_running = queued is self.running
                self._settle(queued, Outcome("interrupted" if is_running else "dropped"))

    def _advance(self) -> None:
        if self._waiting and not self.running:
            self.running = queued = self._waiting.popleft()
            self._state.nursery.start_soon(self._run, queued, name=Name(f"turn {queued.turn.id}"))

    async def _run(self, queued: QueuedTurn) -> None:
        """If the whole session is cancelled, only `end` can tell whether that was a crash."""
        outcome = Outcome("interrupted")
        try:
            with queued.scope, self._state.link.status.working():
                self._state.thread.start_turn(queued.turn)
                outcome = await perform(self._state, queued)
        except Exception as error:  # the crash boundary: this turn fails, its session lives
            outcome = fail_turn(queued.turn, error)
        self._settle(queued, outcome)
        self.running = None
        self._advance()
        if not self._state.link.client:
            self._state.handle.close_if_abandoned()

    def _settle(self, queued: QueuedTurn, outcome: Outcome) -> None:
        """Never awaits, so neither a cancellation nor a second ending can get in between."""
        partial = queued.draft.interrupted() if outcome.status == "interrupted" else None
        leftovers = filter(None, (partial, *queued.steering))
        if not queued.request.chore:
            note_ending(self._state.thread, self._state.link, outcome)
        try:
            self._state.thread.end_turn(queued.turn, outcome, leftovers)
        except MagentError as error:
            outcome = Outcome.of_failure(error)
        self._state.thread.when_stored(
            lambda error: queued.reply.resolve(Outcome.of_failure(error) if error else outcome)
        )
