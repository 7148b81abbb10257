"""Gives each turn the Recorder that /diff and /undo later read."""

import contextlib
from collections.abc import Callable, Iterator, Mapping

import trio

from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.ledger.saves import SaveLog
from magent.ledger.thread import Thread
from magent.runtime.services import Services
from magent.workspace.undo.recorder import Recorder
from magent.workspace.undo.review.hearing import Hearing

_PATIENCE = 20


class Recordings:
    """One session's. A child that works in its parent's folder is `lent` its parent's Recorder."""

    def __init__(
        self, services: Services, thread: Thread, nursery: trio.Nursery, lent: Recorder | None
    ) -> None:
        self._services, self._thread, self._nursery, self._lent = services, thread, nursery, lent
        self.backlog = services.backlogs.of(thread.id)
        self.backlog.remind()
        self._last_finished: trio.Event | None = None

    @contextlib.contextmanager
    def of_turn(
        self, turn: int, scope: Scope, environment: Callable[[], Mapping[str, str]]
    ) -> Iterator[Recorder]:
        paths, saves = self._services.paths, SaveLog(self._services.store)
        recorder = self._lent or Recorder(
            self._thread, turn, scope, paths, saves, self.backlog, environment
        )
        try:
            yield recorder
        finally:
            if self.backlog.hearing.has_texts_to_store:
                self._nursery.start_soon(_store_texts, self.backlog.hearing)
            if not self._lent and recorder.end():
                self._last_finished = trio.Event()
                self._nursery.start_soon(_finish, recorder, self._last_finished)

    async def finished(self) -> None:
        """Wait for the last turn's record, which is made after that turn is answered."""
        if (done := self._last_finished) is not None and not done.is_set():
            await done.wait()


async def _store_texts(hearing: Hearing) -> None:
    with trio.move_on_after(_PATIENCE, shield=True):
        await hearing.store_texts()


async def _finish(recorder: Recorder, done: trio.Event) -> None:
    try:
        with trio.move_on_after(_PATIENCE, shield=True):  # closing the session must not lose it
            await recorder.finish()
    except MagentError:
        pass  # the disk is full; the record is stored with the next change
    finally:
        done.set()
