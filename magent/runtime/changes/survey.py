"""The changes that await review, as they stand in the files now."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterable

import trio
from msgspec import Struct

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace
from magent.workspace.revisions import revision_of
from magent.workspace.undo.contents import Contents, Expired
from magent.workspace.undo.record import MOVED_IN
from magent.workspace.undo.review import hunks
from magent.workspace.undo.review.backlog import Backlog, Pending
from magent.workspace.undo.review.current import current_revisions

_MAX_PAIRS = 200  # of a deleted and a new file, to compare in search of a rename


class Hunk(Struct, frozen=True):
    key: str  # of its lines, wherever they are
    edits: list[hunks.LineEdit]
    is_edited: bool  # it holds someone else's edits too

    @property
    def line(self) -> int:
        return self.edits[0].new_start + 1

    @property
    def id(self) -> str:
        return f"{self.key}:{self.line}"


class ChangedFile(Struct, dict=True):
    path: str
    pending: Pending
    base: bytes | None = None  # what rejecting it all would leave
    now: bytes | None = None
    foreign: list[hunks.LineEdit] = []  # someone else's edits, inside the agent's
    source: "ChangedFile | None" = None  # the deleted file that it was renamed from
    obstacle: str | None = None  # why it can be neither shown nor rejected
    secret: str | None = None  # why it is not shown

    @property
    def id(self) -> str:
        """It changes with what the user would see, so that nothing is judged unseen."""
        return f"file:{revision_of(self.base)[:12]}{revision_of(self.now)[:12]}"

    @property
    def is_changed(self) -> bool:
        if self.obstacle or (self.pending.changes_mode and self.now is not None):
            return True
        was_deleted_since = self.now is None and self.pending.spans[-1][1] is not None
        return self.base != self.now and not was_deleted_since

    @property
    def is_readable(self) -> bool:
        return not (self.obstacle or self.secret) and hunks.is_text(self.base, self.now)

    @functools.cached_property
    def lines(self) -> tuple[hunks.Lines, hunks.Lines]:
        return hunks.lines_of(self.base), hunks.lines_of(self.now)

    @functools.cached_property
    def all_hunks(self) -> list[Hunk]:
        edits = hunks.edits_between(*self.lines) if self.is_readable else []
        return [self._hunk(group) for group in hunks.grouped(edits)]

    def _hunk(self, edits: list[hunks.LineEdit]) -> Hunk:
        (old, new), (start, end, new_start, new_end) = self.lines, hunks.extent(edits)
        key = revision_of(b"".join([*old[start:end], b"\0", *new[new_start:new_end]]))[:12]
        is_edited = any(e.new_start <= new_end and new_start <= e.new_end for e in self.foreign)
        return Hunk(key, edits, is_edited or key in self.pending.edited)


class ReviewSurvey:
    def __init__(
        self, backlog: Backlog, workspace: Workspace, may_show: Callable[[str], bool]
    ) -> None:
        self.backlog, self.workspace, self._may_show = backlog, workspace, may_show

    async def files(
        self, only: Collection[str] | None = None, buffers: Collection[str] = ()
    ) -> list[ChangedFile]:
        """By name. The paths in `buffers` are taken as Emacs has them, saved or not."""
        entries = dict(self.backlog.state.files)
        # A deleted file may be where one of the others came from.
        wanted = [
            path
            for path, entry in entries.items()
            if only is None or path in only or not entry.spans[-1][1]
        ]
        files = [ChangedFile(path, entries[path]) for path in sorted(wanted)]
        unread = [file for file in files if not await self._read_buffer(file, buffers)]
        revisions = await current_revisions(self.workspace, [file.path for file in unread])
        untouched = set()
        for file in unread:
            if revisions.get(file.path, "") == file.pending.spans[-1][1]:
                untouched.add(file.path)
            else:
                await self._read(file)
        await self._withhold(files)
        work = functools.partial(_compare, files, untouched, self.backlog.contents)
        compared = await trio.to_thread.run_sync(work, abandon_on_cancel=True)
        return [file for file in compared if only is None or file.path in only]

    async def _read_buffer(self, file: ChangedFile, buffers: Collection[str]) -> bool:
        if file.path in buffers and file.pending.spans[-1][1]:
            with contextlib.suppress(MagentError):
                file.now = (await self.workspace.read_buffer(file.path)).data
                return True
        return False

    async def _read(self, file: ChangedFile) -> None:
        try:
            if await self.workspace.resolve(file.path) != file.path:
                raise MagentError("it is now reached through a link")
            file.now = await self.workspace.read(file.path)
        except (MagentError, OSError) as error:
            file.obstacle = str(error)

    async def _withhold(self, files: list[ChangedFile]) -> None:
        """By contents too, so that no new name brings a withheld file to light."""
        withheld: set[str | None] = set()
        for count, file in enumerate(files):
            if not self._may_show(file.path):
                file.secret = "the read rules keep it from being shown"
                withheld.update(*file.pending.spans)
            if count % 50 == 49:
                await trio.lowlevel.checkpoint()
        withheld -= {None, revision_of(b"")}
        for file in files:
            if any(not withheld.isdisjoint(span) for span in file.pending.spans):
                file.secret = "the read rules keep it from being shown"
            elif file.pending.doubt == MOVED_IN:
                file.secret = f"not shown: {MOVED_IN}"


def _compare(
    files: list[ChangedFile], untouched: Collection[str], contents: Contents
) -> list[ChangedFile]:
    for file in files:
        try:
            _find_base(file, file.path in untouched, contents)
        except Expired as error:
            file.obstacle = str(error)
    changed = [file for file in files if file.is_changed]
    sources = {source.path for source in _pair_renames(changed, contents)}
    for file in changed:
        file.all_hunks  # noqa: B018 (it is worked out here, off the event loop)
    return [file for file in changed if file.path not in sources]


def _find_base(file: ChangedFile, is_untouched: bool, contents: Contents) -> None:
    base = tip = None
    for before, after in file.pending.spans:
        base, tip = hunks.carry(base, tip, contents.get(before))[0], contents.get(after)
    if is_untouched:
        file.now = tip
    file.base, file.foreign = hunks.carry(base, tip, file.now)


def _pair_renames(files: list[ChangedFile], contents: Contents) -> Iterable[ChangedFile]:
    """Give each new file the deleted one that it is most like, and yield those."""
    sound = [file for file in files if not (file.obstacle or file.secret)]
    deleted = {file.path: file for file in sound if file.now is None and file.base}
    created = [file for file in sound if file.base is None and file.now]
    by_text = {file.base: file for file in deleted.values()}
    for file in created:
        source = by_text.get(file.now)
        if not source and deleted and len(deleted) * len(created) <= _MAX_PAIRS:
            likeness = {path: _likeness(other, file) for path, other in deleted.items()}
            if likeness[best := max(likeness, key=likeness.__getitem__)] > 0.5:
                source = deleted[best]
        if source and deleted.pop(source.path, None):
            tip = contents.get(file.pending.spans[-1][1])
            file.source, (file.base, file.foreign) = source, hunks.carry(source.base, tip, file.now)
            yield source


def _likeness(deleted: ChangedFile, created: ChangedFile) -> float:
    old, new = set(hunks.lines_of(deleted.base)), set(hunks.lines_of(created.now))
    return len(old & new) / max(len(old), len(new))
