"""Which files the latest turns changed, as a note for the end of a chat's turn."""

import itertools

from magent.content.markdown import literal
from magent.content.text import one_line, printable
from magent.ledger.thread import Thread
from magent.workspace.undo.record import NOTE_PREFIX, TurnRecord

_NAMED = 10


def changed_files(thread: Thread, since: float) -> str:
    """Markdown about the turns that were queued at or after `since`. Empty if nothing changed."""
    recent = itertools.takewhile(lambda turn: turn.created_at >= since, reversed(thread.turns))
    first: dict[str, str | None] = {}
    last: dict[str, str | None] = {}
    for turn in reversed(list(recent)):
        record = thread.note(f"{NOTE_PREFIX}{turn.id}", TurnRecord) or TurnRecord(turn.id)
        for path, change in record.files.items():
            if change.before != change.after or change.modes[0] != change.modes[1]:
                first.setdefault(path, change.before)
                last[path] = change.after
    if not last:
        return ""
    root, names = f"{thread.header.scope.directory.removeprefix(thread.header.scope.remote)}/", []
    for path in sorted(last)[:_NAMED]:
        how = " (new)" if first[path] is None else " (deleted)" if last[path] is None else ""
        names.append(literal(printable(one_line(path.removeprefix(root), 200))) + how)
    if len(last) > _NAMED:
        names.append(f"and {len(last) - _NAMED:,} more")
    return f"Changed {len(last):,} file{'s' * (len(last) > 1)}: {', '.join(names)}."
