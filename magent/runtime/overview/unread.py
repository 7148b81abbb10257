"""The mark on a session whose latest answer the user has not seen."""

from msgspec import Struct

from magent.content.events import Outcome
from magent.content.text import one_line
from magent.ledger.thread import Thread
from magent.runtime.link import Link

NOTE = "unread"


class Unread(Struct, frozen=True):
    has_failed: bool
    first_words: str


class BlindClient:
    """The base of a client that shows the user nothing."""


def note_ending(thread: Thread, link: Link, outcome: Outcome) -> None:
    """Call before the turn's end is stored, with which this is then written.

    Only Emacs says what its user has seen. Any other client is taken to show what it is sent.
    """
    if thread.header.kind != "chat" or outcome.status == "dropped":
        return
    is_shown = link.client and not link.editor and not isinstance(link.client, BlindClient)
    if is_shown or outcome.status == "interrupted":  # or an earlier answer would be news again
        mark_read(thread, save=False)
    else:
        unread = Unread(outcome.status == "failed", one_line(outcome.text, 200))
        thread.set_note(NOTE, unread, save=False)


def mark_read(thread: Thread, save: bool = True) -> None:
    if thread.note(NOTE, object):
        thread.set_note(NOTE, None, save)
