"""What the file tools say of each file that the model gets to know."""

from magent.tools.kit.context import TurnContext
from magent.workspace.revisions import difference


def note_read(
    context: TurnContext, path: str, revision: str, data: bytes | None, line: int
) -> None:
    context.backlog.hearing.saw(path, revision, data)
    context.backlog.visited(context.workspace.remote + path, line)


def note_written(
    context: TurnContext, path: str, revision: str, old: bytes | None, new: bytes
) -> None:
    note_read(context, path, revision, new, new.count(b"\n", 0, difference(old or b"", new)[0]) + 1)
