"""The session actor. Its handlers never wait, so an abort is never stuck behind a turn."""

import contextlib
from typing import TYPE_CHECKING, assert_never

import trio

from actors.mailbox import Mailbox
from magent.config.errors import MagentError, explain
from magent.content.events import Outcome
from magent.ledger.thread import Thread
from magent.ledger.views import replay
from magent.runtime.link import Link
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.messages import (
    Abort,
    Attach,
    Close,
    Consult,
    Detach,
    Invoke,
    SessionMessage,
    Steer,
    Submit,
)
from magent.runtime.session.queue import TurnQueue
from magent.runtime.session.state import SessionState
from magent.runtime.session.work import OwnedWork

if TYPE_CHECKING:
    from magent.runtime.runtime import Runtime


_LAST_SAVE_SECONDS = 30


async def serve_session(
    runtime: "Runtime",
    handle: SessionHandle,
    mailbox: Mailbox[SessionMessage],
    thread: Thread,
    link: Link,
) -> None:
    thread.announce = link.show
    crash = None
    try:
        async with trio.open_nursery() as nursery:
            work = OwnedWork(nursery, on_end=handle.close_if_abandoned)
            actor = _SessionActor(SessionState(runtime, handle, thread, link, work, nursery))
            async for message in mailbox:
                if not isinstance(message, Close):
                    actor.receive(message)
                elif not message.only_if_abandoned or actor.is_abandoned():
                    break
            nursery.cancel_scope.cancel()
    except* Exception as crashes:
        crash = MagentError(f"The session crashed. {explain(crashes)}", "crashed")
        raise
    finally:
        actor.end(crash)
        with trio.move_on_after(_LAST_SAVE_SECONDS, shield=True), contextlib.suppress(MagentError):
            await thread.stored()


class _SessionActor:
    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._queue = TurnQueue(state)
        self._invocations: dict[str, Invoke] = {}
        self._leader: str | None = None  # an invocation that nothing may overtake
        self._held: list[Submit | Invoke] = []  # what came after it

    def end(self, crash: MagentError | None) -> None:
        """Answer everyone who still waits, once the session's tasks have stopped."""
        self._queue.end(crash)
        for message in (*self._invocations.values(), *self._held):
            message.reply.resolve(Outcome.of_failure(crash) if crash else Outcome("interrupted"))

    def is_abandoned(self) -> bool:
        return not (self._state.link.client or self._queue.running or len(self._state.work))

    def receive(self, message: Submit | Invoke | Steer | Abort | Attach | Detach | Consult) -> None:
        try:
            match message:
                case Submit() if self._leader and message.request.part_of == self._leader:
                    self._queue.add(message)
                    self._release_held()
                case Submit() | Invoke() if self._leader:
                    self._held.append(message)
                case Submit():
                    self._queue.add(message)
                case Invoke():
                    self._invoke(message)
                case Steer():
                    message.reply.resolve(self._queue.steer(message.blocks))
                case Abort():
                    self.abort(message.id)
                case Attach():
                    self._attach(message)
                case Detach():
                    self._detach(message)
                case Consult():
                    message.reply.resolve(message.function(self._state))
                case _:
                    assert_never(message)
        except MagentError as error:  # a refusal; anything else is a crash, and restarts us
            if isinstance(message, Abort | Detach):
                raise
            message.reply.fail(error)

    def abort(self, target: str | None) -> None:
        for held in [held for held in self._held if target in (None, held.id)]:
            self._held.remove(held)
            held.reply.resolve(Outcome("dropped"))
        self._queue.abort(target)
        for started_by in [target] if target else self._invocations:
            self._state.work.abort(started_by)

    def _invoke(self, message: Invoke) -> None:
        self._invocations[message.id] = message
        self._leader = message.id if message.keeps_place else None

        async def run() -> None:
            outcome = Outcome("interrupted")
            try:
                outcome = await message.run(self._state, message.id)
            except Exception as error:
                outcome = Outcome.of_failure(error)
            finally:
                if not self._state.nursery.cancel_scope.cancel_called:  # else `end` answers
                    self._end_invocation(message, outcome)

        self._state.work.start((message.id,), f"action {message.name}", run)

    def _end_invocation(self, message: Invoke, outcome: Outcome) -> None:
        del self._invocations[message.id]
        self._queue.abort(message.id)  # no Step outlives its invocation
        message.reply.resolve(outcome)
        if self._leader == message.id:
            self._release_held()

    def _release_held(self) -> None:
        held, self._held, self._leader = self._held, [], None
        for message in held:
            self.receive(message)

    def _attach(self, message: Attach) -> None:
        link, running = self._state.link, self._queue.running
        link.origin = message.origin
        link.attach(message.client)
        if message.replay:
            for event in replay(self._state.thread, link.origin.replay_limit):
                link.show(event)
            for event in running.draft.so_far() if running and not running.request.hidden else ():
                link.show(event)
        message.reply.resolve(None)

    def _detach(self, message: Detach) -> None:
        if self._state.link.client is message.client:
            self._state.link.attach(None)
            self._state.handle.close_if_abandoned()
