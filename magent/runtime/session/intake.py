"""The Actions that a session owns, and their place among its prompts."""

from magent.config.errors import MagentError
from magent.content.events import Outcome
from magent.runtime.action_log import ActionLog
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.messages import Invoke, Submit
from magent.runtime.session.queue import TurnQueue
from magent.runtime.session.state import SessionState


class Intake:
    """Takes prompts and commands in the order in which they came.

    A command needs a moment to submit its turn. If it keeps its place, what follows it is held
    until then.
    """

    def __init__(self, state: SessionState, queue: TurnQueue) -> None:
        self._state, self._queue = state, queue
        self._invocations: dict[str, Invoke] = {}
        self._leader: str | None = None  # the invocation that nothing may overtake
        self._held: list[Submit | Invoke] = []

    def take(self, message: Submit | Invoke) -> None:
        is_leaders = isinstance(message, Submit) and message.request.part_of == self._leader
        if self._leader and not is_leaders:
            self._held.append(message)
        elif isinstance(message, Invoke):
            self._invoke(message)
        else:
            try:
                self._queue.add(message)
            except MagentError as error:
                message.reply.fail(error)
            self._release_held()

    def abort(self, target: str | None) -> None:
        """End `target` and all that it started. None means everything that is taken."""
        for held in [held for held in self._held if target in (None, held.id)]:
            self._held.remove(held)
            held.reply.resolve(Outcome("dropped"))
        self._queue.abort(target)
        for started_by in [target] if target else self._invocations:
            self._state.work.abort(started_by)

    def end(self, crash: MagentError | None) -> None:
        """Answer everyone who still waits, once the session's tasks have stopped."""
        self._queue.end(crash)
        for message in (*self._invocations.values(), *self._held):
            message.reply.resolve(Outcome.of_failure(crash) if crash else Outcome("interrupted"))

    def _invoke(self, message: Invoke) -> None:
        link = self._state.link
        link.origin = message.origin or link.origin
        self._invocations[message.id] = message
        self._leader = message.id if message.keeps_place else None
        self._state.work.start((message.id,), f"action {message.name}", lambda: self._run(message))

    async def _run(self, message: Invoke) -> None:
        state, outcome = self._state, Outcome("interrupted")
        user, log = SubmissionLink(state.link, message.id), ActionLog(state.thread, message.name)
        try:
            with state.link.status.working(f"/{message.name}"):
                outcome = await message.invocation.run(message.id, user, log)
        except Exception as error:  # the crash boundary: this Action fails, its session lives
            outcome = Outcome.of_failure(error)
        finally:
            if not state.nursery.cancel_scope.cancel_called:  # or else `end` answers
                self._settle(message, outcome)

    def _settle(self, message: Invoke, outcome: Outcome) -> None:
        del self._invocations[message.id]
        self._queue.abort(message.id)  # no Step outlives its invocation
        if self._state.occupant and self._state.occupant.invocation == message.id:
            self._state.occupant = None
        message.reply.resolve(outcome)
        if self._leader == message.id:
            self._release_held()

    def _release_held(self) -> None:
        held, self._held, self._leader = self._held, [], None
        for message in held:
            self.take(message)
