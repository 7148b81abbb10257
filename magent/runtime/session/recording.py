"""Gives each turn the Recorder that /diff and /undo later read."""

import contextlib
from collections.abc import AsyncIterator

import trio

from actors.mailbox import ActorDead, MailboxFull
from magent.config.errors import MagentError
from magent.ledger.saves import SaveLog
from magent.runtime.session.state import SessionState
from magent.runtime.turn.submission import QueuedTurn
from magent.workspace.undo.recorder import Recorder

_PATIENCE = 20


@contextlib.asynccontextmanager
async def recording_changes(state: SessionState, submission: QueuedTurn) -> AsyncIterator[Recorder]:
    """A child that works in its parent's folder adds to the record of its parent's turn."""
    runtime, elsewhere = state.runtime, submission.request.workspace
    inherited = None if elsewhere else await _parents_recorder(state)
    state.recorder = recorder = inherited or Recorder(
        state.thread,
        submission.turn.id,
        elsewhere or state.scope,
        runtime.paths,
        SaveLog(runtime.store),
        lambda: state.command_environment(state.settings),
    )
    try:
        yield recorder
    finally:
        state.recorder = None
        if not inherited and recorder.end():
            state.still_recording = trio.Event()
            state.nursery.start_soon(_finish, recorder, state.still_recording)


async def changes_recorded(state: SessionState) -> None:
    """Wait for the last turn's record, which is made after that turn is answered."""
    if (done := state.still_recording) is not None and not done.is_set():
        await done.wait()


async def _finish(recorder: Recorder, done: trio.Event) -> None:
    try:
        with trio.move_on_after(_PATIENCE, shield=True):  # closing the session must not lose it
            await recorder.finish()
    except MagentError:
        pass  # the disk is full; the record is stored with the next change
    finally:
        done.set()


async def _parents_recorder(state: SessionState) -> Recorder | None:
    header = state.thread.header
    parent = state.runtime.sessions.get(header.parent_id or "")
    if header.kind == "child" and parent and parent.scope == header.scope:
        with contextlib.suppress(ActorDead, MailboxFull):
            return await parent.consult(lambda parents: parents.recorder)
    return None
