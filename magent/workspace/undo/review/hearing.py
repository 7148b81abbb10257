"""What the model knows of each file, and what it has yet to hear about them."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.credentials import Masker
from magent.content.markdown import fenced
from magent.content.text import printable, shorten, valid_unicode
from magent.ledger.direct_notes import write_notes
from magent.ledger.store import Store
from magent.workspace.protocol import Workspace
from magent.workspace.revisions import revision_of
from magent.workspace.undo.contents import Contents, Expired
from magent.workspace.undo.review.current import current_revisions
from magent.workspace.undo.review.hunks import MAX_COMPARED, diff_text, is_text

_NOTE = "review/hearing"
_WATCHED_FILES = 200
_KEPT_TOLD = 50
_MAX_UNSTORED = 16 * 2**20
_FILE_CHARACTERS, _ALL_CHARACTERS, _NAMED_FILES = 1_500, 5_000, 30
_CLOSING = "Keep these as they now are, unless the user asks otherwise."


class OutsideChange(Struct, frozen=True, omit_defaults=True):
    """A file went from `before` to `after`, and the model did not do it."""

    path: str
    before: str | None
    after: str | None
    is_rejection: bool = False
    is_private: bool = False  # the review withheld its text
    told_in: int = 0  # a turn


class _State(Struct, omit_defaults=True):
    known: dict[str, str | None] = {}  # oldest first
    reports: list[OutsideChange] = []


class Hearing:
    def __init__(self, store: Store, session_id: str, contents: Contents) -> None:
        self._store, self._id, self._contents = store, session_id, contents
        self._unstored: dict[str, bytes] = {}  # texts that were read in this turn
        self._stamps: dict[str, object] = {}  # of local files, when they were last compared
        self._is_dirty = False

    @functools.cached_property
    def _state(self) -> _State:
        return self._store.note(self._id, _NOTE, _State) or _State()

    @property
    def has_texts_to_store(self) -> bool:
        return bool(self._unstored)

    def saw(self, path: str, revision: str | None, data: bytes | None = None) -> None:
        """The model has read or written this version. Without its `data` no diff can follow."""
        known = self._state.known
        if valid_unicode(path) != path:
            return  # it could not be stored
        known.pop(path, None)
        known[path] = revision
        has_room = sum(map(len, self._unstored.values())) < _MAX_UNSTORED
        if revision and data is not None and is_text(data) and has_room:
            self._unstored[revision] = data
        if len(known) > _WATCHED_FILES:
            del known[oldest := next(iter(known))]
            self._stamps.pop(oldest, None)
        self._stamps.pop(path, None)
        self._is_dirty = True

    def moved(self, path: str, revision: str | None) -> None:
        """The file changed in a way that is no news to the model."""
        if path in self._state.known:
            self.saw(path, revision)

    def report(self, report: OutsideChange) -> None:
        """One that cancels what the model has not heard yet leaves nothing to tell."""
        known, reports = self._state.known.get(report.path, report.before), self._state.reports
        if known != report.before:
            self.report(
                OutsideChange(report.path, known, report.before, is_private=report.is_private)
            )
        is_about_more_than_text = report.before == report.after  # a mode, or a child's file
        untold = [each for each in reports if each.path == report.path and not each.told_in]
        if untold and untold[-1].after == report.before:
            last = untold[-1]
            if last.before == report.after or last.is_rejection == report.is_rejection:
                reports.remove(last)
                is_private = last.is_private or report.is_private
                report = replace(last, after=report.after, is_private=is_private)
        if report.before != report.after or is_about_more_than_text:
            reports.append(report)
        if report.path in self._state.known:
            self._state.known[report.path] = report.after
        self._is_dirty = True

    async def look(self, workspace: Workspace, is_own_doing: Callable[[str], bool]) -> None:
        """Compare each file with what the model knows of it."""
        known = self._state.known
        stamps = {} if workspace.remote else {path: _stamp(path) for path in known}
        doubted = {p: known[p] for p in known if not stamps or stamps[p] != self._stamps.get(p)}
        for path, now in (await current_revisions(workspace, list(doubted))).items():
            if now != doubted[path]:
                data = await _read_if_small(workspace, path) if now else None
                if path not in known or known[path] != doubted[path]:
                    continue  # a rejection came in between
                self._learn(path, now, data, is_news=not is_own_doing(path))
            self._stamps[path] = stamps.get(path)

    def _learn(self, path: str, now: str | None, data: bytes | None, is_news: bool) -> None:
        """A file that is there but gave no `data` is named, and then no longer watched."""
        is_opaque = bool(now) and data is None
        now = now if data is None else revision_of(data)
        if is_news:
            self.report(OutsideChange(path, self._state.known[path], now, is_private=is_opaque))
        self.saw(path, now, data)
        if is_opaque:
            del self._state.known[path]

    async def tell(
        self,
        turn: int,
        is_remembered: Callable[[int], bool],
        root: str,
        may_show: Callable[[str], bool],
        masker: Masker,
    ) -> str:
        """The words for `turn`. What was told in a turn that the model has lost is told again."""
        reports = self._state.reports
        if not (due := [r for r in reports if not (r.told_in and is_remembered(r.told_in))]):
            self.save()
            return ""
        shown = {each.path for each in due[:_NAMED_FILES] if may_show(each.path)}
        words = await trio.to_thread.run_sync(self._words, due, root, shown, masker)
        told = set(due)
        marked = [replace(each, told_in=turn) if each in told else each for each in reports]
        reports[:] = [
            r for i, r in enumerate(marked, -len(marked)) if i >= -_KEPT_TOLD or not r.told_in
        ]
        self._is_dirty = True
        self.save()
        return words

    def save(self) -> None:
        if self._is_dirty:
            write_notes(self._store, self._id, {_NOTE: self._state})
            self._is_dirty = False

    async def store_texts(self) -> None:
        """Done after a turn, so that reading a file writes nothing."""
        texts = dict(self._unstored)
        with contextlib.suppress(OSError):
            await trio.to_thread.run_sync(lambda: list(map(self._contents.put, texts.values())))
        for revision in texts:
            self._unstored.pop(revision, None)

    def _words(self, due: list[OutsideChange], root: str, shown: set[str], masker: Masker) -> str:
        parts: list[str] = []
        for report in due[:_NAMED_FILES]:
            parts.append(_headline(report, report.path.removeprefix(f"{root}/")))
            has_room = sum(map(len, parts)) < _ALL_CHARACTERS
            if has_room and report.path in shown and (diff := self._diff(report, masker)):
                parts.append(fenced(shorten(diff, _FILE_CHARACTERS), "diff"))
        parts += _counted(due[_NAMED_FILES:])
        return printable("\n".join([*parts, _CLOSING]))

    def _diff(self, report: OutsideChange, masker: Masker) -> str:
        if report.is_private or not (report.before and report.after):
            return ""
        try:
            old, new = self._text(report.before), self._text(report.after)
        except Expired:
            return ""
        return diff_text(masker.mask(old), masker.mask(new), context=1) if is_text(old, new) else ""

    def _text(self, revision: str) -> bytes:
        return self._unstored.get(revision) or self._contents.get(revision) or b""


def _headline(report: OutsideChange, name: str) -> str:
    if not report.is_rejection:
        verb = "deleted" if not report.after else "changed" if report.before else "created"
        return f"The user or another program {verb} {name} since you last saw it."
    if report.before and not report.after:
        return f"The user rejected your new file {name}, and it is gone."
    if report.after and not report.before:
        return f"The user rejected your deletion of {name}, and it is back."
    return f"The user rejected changes of yours in {name}, and they were taken out."


def _counted(reports: list[OutsideChange]) -> Iterable[str]:
    if rejected := sum(report.is_rejection for report in reports):
        yield f"The user rejected your changes in {rejected} more files."
    if changed := len(reports) - rejected:
        yield f"{changed} more files changed. Read a file again before you rely on it."


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return "absent"
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


async def _read_if_small(workspace: Workspace, path: str) -> bytes | None:
    """Never through a new link, which could lead to a file that the read rules withhold."""
    with contextlib.suppress(MagentError, OSError):
        is_small = workspace.remote or os.path.getsize(path) <= MAX_COMPARED
        if is_small and await workspace.resolve(path) == path:
            return await workspace.read(path)
    return None
