"""What the ledger stores about one turn's changes. Contents are named by their SHA-256."""

from msgspec import Struct
from msgspec.structs import replace

NOTE_PREFIX = "changes/"
MOVED_IN = "it may have been moved here from a place that undo does not cover"

Modes = tuple[int | None, int | None]  # permissions before and after; known only for local commands
Span = tuple[str | None, str | None]  # the hashes of a file before and after


class FileChange(Struct, omit_defaults=True):
    before: str | None  # a hash; None if there was no file
    after: str | None
    modes: Modes = (None, None)
    unconfirmed: str | None = None  # what a write that was cut off may have put there
    contested: str | None = None  # why it may hold someone else's work, if it may
    inferred: bool = False  # it changed while a command ran, so anyone may have changed it

    def reversed(self) -> "FileChange":
        modes = self.modes[::-1]
        return replace(self, before=self.after, after=self.before, modes=modes, unconfirmed=None)


class TurnRecord(Struct, omit_defaults=True):
    turn: int
    files: dict[str, FileChange] = {}
    folders: dict[str, Modes] = {}  # those that came or went with the files
    uncovered: list[str] = []  # sentences about what could not be recorded
    ran: bool = False  # commands ran, and were watched
    is_open: bool = False  # commands ran, and what they did has not been looked at
