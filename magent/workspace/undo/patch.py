"""Recorded changes as a unified diff, which `diff-mode` and `patch -p1` can apply."""

import json
from collections.abc import Callable, Iterator

from magent.workspace.revisions import revision_of
from magent.workspace.undo.contents import Contents, Expired
from magent.workspace.undo.record import MOVED_IN, FileChange, TurnRecord
from magent.workspace.undo.review import hunks


def unified_patch(
    records: list[TurnRecord], contents: Contents, root: str, may_show: Callable[[str], bool]
) -> tuple[str, list[str]]:
    """The patch from before the first record to after the last, and notes on what it lacks."""
    spans: dict[str, FileChange] = {}
    notes = [note for record in records for note in gaps(record)]
    withheld: set[str | None] = set()  # contents, so that no new name brings them to light
    for record in records:
        for path, change in record.files.items():
            first = spans.get(path, change)
            modes = first.modes[0], change.modes[1]
            spans[path] = FileChange(first.before, change.after, modes, change.unconfirmed)
            if not may_show(path):
                withheld |= {change.before, change.after}
    withheld -= {None, revision_of(b"")}
    lines: list[str] = []
    for path, span in sorted(spans.items()):
        name = path.removeprefix(f"{root}/")
        try:
            old, new = contents.get(span.before), contents.get(span.after)
        except Expired as error:
            notes.append(f"{name} changed, but {error}.")
            continue
        if span.unconfirmed:
            notes.append(f"A write to {name} was cut off, and may have changed it.")
        if None not in span.modes and span.modes[0] != span.modes[1]:
            notes.append("The mode of {} went from {:o} to {:o}.".format(name, *span.modes))
        if old == new:
            continue
        if not may_show(path) or not withheld.isdisjoint((span.before, span.after)):
            notes.append(f"{name} changed, but the read rules keep it from being shown.")
        elif any(path in r.files and r.files[path].contested == MOVED_IN for r in records):
            notes.append(f"{name} is not shown: {MOVED_IN}.")
        elif not (old or new):
            notes.append(f"{name}, an empty file, was {'created' if old is None else 'deleted'}.")
        elif not hunks.is_text(old, new):
            notes.append(f"{name} changed, but is binary or over 2 MB.")
        else:
            lines += _file_patch(name, old, new)
    return "".join(lines), list(dict.fromkeys(notes))


def gaps(record: TurnRecord) -> list[str]:
    cut_off = ["What commands did is unknown: Magent was stopped during the turn."]
    return record.uncovered + (cut_off if record.is_open else [])


def _file_patch(name: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    yield f"--- {_label('a', name, old)}\n+++ {_label('b', name, new)}\n"
    before, after = hunks.lines_of(old), hunks.lines_of(new)
    for hunk in hunks.grouped(hunks.edits_between(before, after)):
        yield hunks.hunk_text(hunk, before, after, exact=True)


def _label(side: str, name: str, data: bytes | None) -> str:
    if data is None:
        return "/dev/null"
    label = name if name.startswith("/") else f"{side}/{name}"
    return label if label.isprintable() else json.dumps(label, ensure_ascii=False)
