"""A session's FIFO: one running submission, and the one place that settles it."""

import contextlib
from collections import deque

from actors.tree import Name
from magent.config.errors import MagentError
from magent.content.blocks import Block
from magent.content.events import Notice, Outcome, TextDelta
from magent.content.ids import new_id
from magent.content.messages import LocalReply, UserMessage
from magent.runtime.mail.messages import Submit
from magent.runtime.model.draft import Draft
from magent.runtime.session.recording import changes_recorded, recording_changes
from magent.runtime.session.state import SessionState
from magent.runtime.session.titles import name_later
from magent.runtime.turn.failure import fail_turn
from magent.runtime.turn.loop import run_turn
from magent.runtime.turn.submission import QueuedTurn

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
        turn = state.thread.queue_turn(UserMessage(request.blocks), request.in_context, metadata)
        options = request.options.over(state.thread.header.options)
        draft = Draft((lambda event: None) if request.hidden else state.link.show)
        self._waiting.append(QueuedTurn(message.id, request, options, turn, message.reply, draft))
        if self.running:
            with contextlib.suppress(MagentError):  # its turn will try again, and report it
                state.thread.save()
        self._advance()

    def steer(self, blocks: tuple[Block, ...]) -> bool:
        running = self.running
        if not running or running.scope.cancel_called or running.request.instead:
            return False  # no sample is to come
        running.steer(UserMessage(blocks))
        return True

    def abort(self, target: str | None) -> None:
        """End the submissions that are, or are part of, `target`. None means all."""
        for submission in filter(None, (self.running, *self._waiting)):
            if target is None or target in submission.lineage:
                self._state.work.abort(submission.id)
                submission.scope.cancel()
                if submission is not self.running:
                    self._waiting.remove(submission)
                    self._settle(submission, Outcome("dropped"))

    def end(self, crash: MagentError | None) -> None:
        """Settle all that is left, once the session's tasks have stopped."""
        for submission in filter(None, (self.running, *self._waiting)):
            if crash:
                self._settle(submission, fail_turn(submission.turn, crash))
            else:
                is_running = submission is self.running
                self._settle(submission, Outcome("interrupted" if is_running else "dropped"))

    def _advance(self) -> None:
        if self._waiting and not self.running:
            self.running = submission = self._waiting.popleft()
            self._state.nursery.start_soon(
                self._run, submission, name=Name(f"turn {submission.turn.id}")
            )

    async def _run(self, submission: QueuedTurn) -> None:
        """If the whole session is cancelled, only `end` can tell whether that was a crash."""
        outcome = Outcome("interrupted")
        try:
            with submission.scope:
                self._state.thread.start_turn(submission.turn)
                outcome = await self._perform(submission)
        except Exception as error:  # the crash boundary: this turn fails, its session lives
            outcome = fail_turn(submission.turn, error)
        self._settle(submission, outcome)
        self.running = None
        self._advance()
        if not self._state.link.client:
            self._state.handle.close_if_abandoned()

    async def _perform(self, submission: QueuedTurn) -> Outcome:
        store = self._state.runtime.store
        if notice := store.notice:
            store.notice = None
            self._state.link.show(Notice(notice))
        await self._state.thread.stored()
        await changes_recorded(self._state)
        if not (instead := submission.request.instead):
            async with recording_changes(self._state, submission) as changes:
                outcome = await run_turn(self._state, submission, changes)
            name_later(self._state, submission, outcome.text)
            return outcome
        if text := await instead(self._state, submission):
            self._state.thread.append(submission.turn, LocalReply(text))
            await self._state.thread.stored()
            self._state.link.show(TextDelta(new_id(), text))
        return Outcome("completed", text)

    def _settle(self, submission: QueuedTurn, outcome: Outcome) -> None:
        """Never awaits, so neither a cancellation nor a second ending can get in between."""
        partial = submission.draft.interrupted() if outcome.status == "interrupted" else None
        leftovers = filter(None, (partial, *submission.steering))
        try:
            self._state.thread.end_turn(submission.turn, outcome, leftovers)
        except MagentError as error:
            outcome = Outcome.of_failure(error)
        self._state.thread.when_stored(
            lambda error: submission.reply.resolve(Outcome.of_failure(error) if error else outcome)
        )
