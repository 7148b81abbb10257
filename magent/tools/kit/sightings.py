"""What the file tools say of each file that the model gets to know."""

import contextlib

from magent.config.errors import MagentError
from magent.tools.kit.context import TurnContext
from magent.workspace.protocol import Sink
from magent.workspace.revisions import difference, find_revision
from magent.workspace.undo.review.hunks import MAX_COMPARED


class SmallCopy:
    """Passes a file's pieces on, and keeps them unless it is too large to compare later."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self.data: bytes | None = b""

    def feed(self, piece: bytes) -> None:
        self._sink(piece)
        if self.data is not None:
            self.data = self.data + piece if len(self.data) + len(piece) <= MAX_COMPARED else None


def note_read(
    context: TurnContext, path: str, revision: str, data: bytes | None, line: int
) -> None:
    context.backlog.hearing.saw(path, revision, data)
    context.backlog.visited(context.workspace.remote + path, line)


async def note_buffer_read(context: TurnContext, path: str, text: bytes | None, line: int) -> None:
    """It is the file that is watched, and a buffer may be unsaved, out of date or decompressed."""
    with contextlib.suppress(MagentError, OSError):
        if (data := await context.workspace.read(path)) is not None:
            seen = data if data == text else None
            note_read(context, path, await find_revision(data), seen, line)


def note_written(
    context: TurnContext, path: str, revision: str, old: bytes | None, new: bytes
) -> None:
    note_read(context, path, revision, new, new.count(b"\n", 0, difference(old or b"", new)[0]) + 1)
