"""The session actor. Its handlers never wait, so an abort is never stuck behind a turn."""

import contextlib
from typing import assert_never

import trio

from actors.mailbox import ActorDead, Mailbox
from magent.config.errors import MagentError, explain
from magent.ledger.thread import Thread
from magent.ledger.views import replay
from magent.runtime.mail import messages
from magent.runtime.mail.questions import SlowQuestion
from magent.runtime.session.answering import answer_at_once, answer_slowly
from magent.runtime.session.intake import Intake
from magent.runtime.session.queue import TurnQueue
from magent.runtime.session.setup import SessionSetup
from magent.runtime.session.state import SessionState

_LAST_SAVE_SECONDS = 30


async def serve_session(
    setup: SessionSetup, thread: Thread, mailbox: Mailbox[messages.SessionMessage]
) -> None:
    thread.announce, actor, crash = setup.link.show, None, None
    try:
        async with trio.open_nursery() as nursery:
            actor = _SessionActor(SessionState(setup, thread, nursery))
            async for message in mailbox:
                actor.receive(message)
                if actor.is_closed:
                    break
            nursery.cancel_scope.cancel()
    except* Exception as crashes:
        crash = MagentError(f"The session crashed. {explain(crashes)}", "crashed")
        raise
    finally:
        if actor:
            actor.intake.end(crash)
        with trio.move_on_after(_LAST_SAVE_SECONDS, shield=True), contextlib.suppress(MagentError):
            await thread.stored()


class _SessionActor:
    def __init__(self, state: SessionState) -> None:
        self._state, self._queue = state, TurnQueue(state)
        self.intake = Intake(state, self._queue)
        self.is_closed = False

    def receive(self, message: messages.SessionMessage) -> None:
        """A MagentError is a refusal, which the asker gets. Anything else is a crash."""
        try:
            self._handle(message)
        except MagentError as error:
            if isinstance(message, messages.Awaited):
                message.reply.fail(error)
            elif not isinstance(message, messages.AddGrants):  # those go with the next save
                raise

    def _handle(self, message: messages.SessionMessage) -> None:
        state = self._state
        match message:
            case messages.Submit() | messages.Invoke():
                self.intake.take(message)
            case messages.Steer(blocks, reply):
                reply.resolve(self._queue.steer(blocks))
            case messages.Ask(question) if isinstance(question, SlowQuestion):
                state.nursery.start_soon(self._answer_slowly, message, question)
            case messages.Ask(question):
                assert not isinstance(question, SlowQuestion)
                message.reply.resolve(answer_at_once(state, question))
            case messages.Attach():
                self._attach(message)
            case messages.Abort(id):
                self.intake.abort(id)
            case messages.Detach(client):
                if state.link.client is client:
                    state.link.attach(None)
                    state.handle.close_if_abandoned()
            case messages.AddGrants(grants):
                state.grants.add(*grants)
            case messages.FreePlace(child):
                state.child_agents.discard(child)
            case messages.Close(only_if_abandoned):
                is_in_use = state.link.client or self._queue.running or len(state.work)
                self.is_closed = not (only_if_abandoned and is_in_use)
            case _:
                assert_never(message)

    async def _answer_slowly(self, message: messages.Ask, question: SlowQuestion) -> None:
        try:
            with message.scope:
                message.reply.resolve(await answer_slowly(self._state, question))
        except Exception as error:
            message.reply.fail(error)
        finally:
            message.reply.fail(ActorDead(f"session {self._state.handle.id} has stopped"))

    def _attach(self, message: messages.Attach) -> None:
        link, running = self._state.link, self._queue.running
        link.origin = message.origin
        link.attach(message.client)
        if message.replay:
            for event in replay(self._state.thread, link.origin.replay_limit):
                link.show(event)
            if running and not running.request.hidden:
                for event in running.draft.so_far():
                    running.user.show(event)
        message.reply.resolve(None)
