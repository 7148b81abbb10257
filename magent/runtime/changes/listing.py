"""The review as Emacs draws it."""

from collections.abc import Collection

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.runtime.changes.comments import placed
from magent.runtime.changes.survey import ChangedFile, Hunk, ReviewSurvey
from magent.workspace.undo.review.backlog import Backlog, Pending
from magent.workspace.undo.review.hunks import hunk_text

# Emacs parses and draws a listing in one go. The rest appears as these are dealt with.
MAX_FILES, MAX_HUNKS, MAX_CHARACTERS = 1_000, 3_000, 600_000
_TOO_MUCH = "too much to show here; ediff shows it"


class HunkRow(Struct, frozen=True, omit_defaults=True):
    id: str
    text: str
    edits: list[tuple[int, int, int]]  # each one's first line, and the lines added and removed
    edited: bool = False


class FileRow(Struct, omit_defaults=True):
    path: str  # as Emacs names it
    name: str
    id: str
    status: str
    added: int
    removed: int
    notes: list[str]
    hunks: list[HunkRow]
    source: str | None = None  # its name before a rename
    edited: bool = False


class CommentRow(Struct, frozen=True):
    path: str
    name: str
    id: str
    line: int
    text: str


class ReviewListing(Struct, frozen=True):
    directory: str
    files: list[FileRow]
    unlisted: int
    comments: list[CommentRow]
    cut: bool  # a limit was reached, so one file's verdict may bring others into view


async def listing(
    survey: ReviewSurvey, only: Collection[str] | None, buffers: Collection[str]
) -> ReviewListing:
    backlog, remote, root = survey.backlog, survey.workspace.remote, survey.workspace.root
    entries, files = dict(backlog.state.files), await survey.files(only, buffers)
    on_disk = {p: e for p, e in entries.items() if p not in buffers and (only is None or p in only)}
    _note_dormant(backlog, on_disk, files)
    rows = await trio.to_thread.run_sync(_rows, files[:MAX_FILES], remote, root)
    comments = [
        CommentRow(remote + c.path, c.path.removeprefix(f"{root}/"), c.id, c.line, c.text)
        for c in placed(backlog.state.comments, files)
    ]
    is_cut = len(files) > len(rows) or any(_TOO_MUCH in row.notes for row in rows)
    return ReviewListing(remote + root, rows, len(files) - len(rows), comments, is_cut)


def _note_dormant(backlog: Backlog, entries: dict[str, Pending], files: list[ChangedFile]) -> None:
    """Changes that have left a file stop counting. They are kept, as they may come back."""
    present = {file.path for file in files}  # so a rename counts once
    for path, entry in entries.items():
        if backlog.state.files.get(path) is entry and entry.dormant == (path in present):
            backlog.set(path, replace(entry, dormant=path not in present))
    if entries:
        backlog.recount()


def _rows(files: list[ChangedFile], remote: str, root: str) -> list[FileRow]:
    rows, characters, hunks = [], MAX_CHARACTERS, MAX_HUNKS
    for file in files:
        rows.append(row := _file_row(file, remote, root))
        size = sum(len(hunk.text) for hunk in row.hunks)
        if size > characters or len(row.hunks) > hunks:
            row.hunks = []
            row.notes.append(_TOO_MUCH)
        else:
            characters, hunks = characters - size, hunks - len(row.hunks)
    return rows


def _file_row(file: ChangedFile, remote: str, root: str) -> FileRow:
    hunks = [_hunk_row(file, hunk) for hunk in file.all_hunks]
    edits = [edit for hunk in hunks for edit in hunk.edits]
    return FileRow(
        remote + file.path,
        file.path.removeprefix(f"{root}/"),
        file.id,
        _status(file),
        sum(edit[1] for edit in edits),
        sum(edit[2] for edit in edits),
        _notes(file),
        hunks,
        file.source.path.removeprefix(f"{root}/") if file.source else None,
        bool(file.foreign) or any(hunk.edited for hunk in hunks),
    )


def _hunk_row(file: ChangedFile, hunk: Hunk) -> HunkRow:
    edits = [(e.new_start + 1, e.new_end - e.new_start, e.end - e.start) for e in hunk.edits]
    return HunkRow(hunk.id, hunk_text(hunk.edits, *file.lines), edits, hunk.is_edited)


def _status(file: ChangedFile) -> str:
    if file.source:
        return "renamed"
    if file.obstacle:
        return "changed"
    return "new file" if file.base is None else "deleted" if file.now is None else "modified"


def _notes(file: ChangedFile) -> list[str]:
    notes = [reason] if (reason := file.obstacle or file.secret) else []
    if not (reason or file.is_readable):
        notes.append("binary, or over 2 MB")
    if file.pending.changes_mode:
        notes.append("mode {:o} → {:o}".format(*file.pending.modes))
    if file.pending.doubt and not reason:
        notes.append(file.pending.doubt)
    return notes
