"""The one way for Magent to tell the model something in the course of a conversation."""

from collections.abc import Iterable

from magent.content.ids import new_id
from magent.content.messages import Note
from magent.ledger.model import Turn
from magent.ledger.thread import Thread
from magent.ledger.views import history_view

_WAITING = "waiting_notes"


def leave_note(thread: Thread, text: str, key: str | None = None) -> None:
    """Have the model read `text` in its next request, whether or not a turn is running.

    With a `key`, it replaces a waiting note of that key, and is not sent if the latest one that
    the model has says the same.
    """
    note = Note(key or new_id(), text)
    thread.set_note(_WAITING, [*(old for old in _waiting(thread) if old.key != note.key), note])


class TurnNotes:
    """Puts notes into one turn's history, each unless the model already has it."""

    def __init__(self, thread: Thread, turn: Turn) -> None:
        self._thread, self._turn = thread, turn
        self._standing: dict[str, Note] = {}
        self._sent: list[Note] = []

    def keep(self, notes: Iterable[Note]) -> None:
        """These hold for the rest of the turn, so they come again after a compaction."""
        self._standing |= {note.key: note for note in notes}

    @property
    def standing(self) -> list[Note]:
        return list(self._standing.values())

    def add(self, notes: list[Note]) -> None:
        """Call just before a request, when the last message has not been sent yet."""
        if notes:
            known = history_view(self._thread, self._turn).latest_notes()
            if news := [note for note in notes if known.get(note.key) != note]:
                self._thread.append(self._turn, *news)

    def deliver(self) -> None:
        """Add those that stand, and those that were left."""
        self._sent = _waiting(self._thread)
        self.add(self.standing + self._sent)

    def mark_read(self) -> None:
        """Call once the model has replied. Until then the turn may fail, and be forgotten."""
        if self._sent:
            unread = [note for note in _waiting(self._thread) if note not in self._sent]
            self._thread.set_note(_WAITING, unread, save=False)


def _waiting(thread: Thread) -> list[Note]:
    return thread.note(_WAITING, list[Note]) or []
