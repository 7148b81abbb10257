"""What the agent has changed in one session, and the user has not yet accepted."""

import contextlib
import functools
import weakref
from collections.abc import Callable, Collection, Iterable

import msgspec
import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.content.text import valid_unicode
from magent.ledger.direct_notes import write_notes
from magent.ledger.store import Store
from magent.workspace.undo.contents import Contents
from magent.workspace.undo.record import NOTE_PREFIX, FileChange, Modes, Span, TurnRecord
from magent.workspace.undo.review.hearing import Hearing

AWAITING = "awaiting-review"  # a note: how many files do
_STATE, _VERDICTS = "review/files", "review/verdicts"
_KEPT_VERDICTS = 20


class Pending(Struct, frozen=True, omit_defaults=True):
    """One file. Where a span does not begin at the end of the last, someone else edited it."""

    spans: tuple[Span, ...]
    modes: Modes = (None, None)
    doubt: str | None = None  # why it may hold someone else's work
    edited: tuple[str, ...] = ()  # the hunks that are known to hold someone else's edits
    dormant: bool = False  # the file had none of the changes when it was last looked at

    @property
    def changes_mode(self) -> bool:
        return None not in self.modes and self.modes[0] != self.modes[1]


class Comment(Struct, frozen=True):
    path: str
    id: str  # of the hunk, or of the file
    line: int
    quote: str  # masked
    text: str


class Judgement(Struct, frozen=True):
    """An acceptance or a rejection, with what it takes to take it back."""

    before: dict[str, Pending]
    after: dict[str, Pending | None]
    writes: dict[str, FileChange]  # as a turn's changes are: a rejection went from after to before
    private: list[str]  # the files whose text was withheld


class State(Struct, omit_defaults=True):
    files: dict[str, Pending] = {}
    comments: list[Comment] = []
    scope: Scope | None = None  # where the turns worked, which may be a worktree
    turn: int = 0  # the latest that changed something
    judged: dict[str, int] = {}  # for each file, what `turn` was at the latest verdict on it


class BacklogChanged(Struct, frozen=True, rename="camel"):
    session_id: str
    files: int  # how many await review
    paths: list[str]  # those that have just changed, as Emacs names them


class FileVisited(Struct, frozen=True, rename="camel"):
    session_id: str
    path: str  # as Emacs names it
    line: int


class Backlog:
    def __init__(
        self,
        paths: Paths,
        store: Store,
        id: str,
        tell: Callable[[BacklogChanged | FileVisited], None],
    ) -> None:
        self.id, self._store, self._tell = id, store, tell
        self.contents = Contents(paths, id)
        self.hearing = Hearing(store, id, self.contents)
        self.lock = trio.Lock()  # held while a file and its entry change together
        self.left_as: dict[str, str | None] = {}  # by a rejection, since the turn began
        self._pinning = trio.Lock()

    @functools.cached_property
    def state(self) -> State:
        return self._store.note(self.id, _STATE, State) or self._from_records()

    @functools.cached_property
    def verdicts(self) -> list[Judgement]:
        return self._store.note(self.id, _VERDICTS, list[Judgement]) or []

    @property
    def count(self) -> int:
        return sum(not pending.dormant for pending in self.state.files.values())

    def add(self, path: str, change: FileChange) -> None:
        """The agent made `change`."""
        self.left_as.pop(path, None)
        _add(self.state, path, change)

    def begin_earlier(self, path: str, start: str | None, earlier: str | None) -> None:
        """What the agent found at `start` turns out to have been its own work on `earlier`."""
        if pending := self.state.files.get(path):
            spans = list(pending.spans)
            if places := [index for index, span in enumerate(spans) if span[0] == start]:
                spans.insert(places[-1], (earlier, start))
                _put(self.state, path, replace(pending, spans=tuple(spans)))

    def undone(self, path: str, change: FileChange, turn: int) -> None:
        """If the user has judged part of `change`, its undoing counts as an edit of their own."""
        if self.state.judged.get(path, 0) < turn:
            self.add(path, replace(change.reversed(), contested=None))

    def set(self, path: str, pending: Pending | None) -> None:
        _put(self.state, path, pending or Pending(()))

    def clear(self) -> None:
        """Forget all that awaits review, as when the worktree that held it is gone."""
        paths = list(self.state.files)
        self.state.files, self.state.comments = {}, []
        self.verdicts.clear()
        self.save_verdicts()
        self.announce(paths)

    def save(self) -> None:
        write_notes(self._store, self.id, {_STATE: self.state, AWAITING: self.count})

    def recount(self) -> None:
        """Store and announce the count, if it is not the one that is stored."""
        if self.count != (self._store.note(self.id, AWAITING, int) or 0):
            self.save()
            self.announce()

    def save_verdicts(self) -> None:
        del self.verdicts[:-_KEPT_VERDICTS]
        write_notes(self._store, self.id, {_VERDICTS: self.verdicts})
        self.save()

    def announce(self, paths: Iterable[str] = ()) -> None:
        remote = self.state.scope.remote if self.state.scope else ""
        self._tell(BacklogChanged(self.id, self.count, [remote + path for path in paths]))

    def visited(self, path: str, line: int) -> None:
        self._tell(FileVisited(self.id, valid_unicode(path), line))

    def remind(self) -> None:
        """Tell a client that has just opened the session what awaits review."""
        with contextlib.suppress(MagentError):  # its first turn will say what ails the ledger
            if self._store.note(self.id, AWAITING, int):
                self.announce(self.state.files)

    async def pin(self, *also: TurnRecord) -> None:
        """Keep from expiring all that awaits review, the last verdict, and the latest changes."""
        async with self._pinning:
            latest = self._store.note(self.id, f"{NOTE_PREFIX}{self.state.turn}", TurnRecord)
            entries = [*self.state.files.values()]
            changes = [c for record in (latest, *also) if record for c in record.files.values()]
            for verdict in self.verdicts[-1:]:
                entries += verdict.before.values()
                changes += verdict.writes.values()
            digests = {digest for entry in entries for span in entry.spans for digest in span}
            digests.update(digest for c in changes for digest in (c.before, c.after))
            with contextlib.suppress(OSError):
                await trio.to_thread.run_sync(self.contents.pin, digests)

    def records(self) -> list[TurnRecord]:
        rows = self._store.query(
            "SELECT value FROM notes WHERE thread_id = ? AND key GLOB ?", self.id, f"{NOTE_PREFIX}*"
        )
        records = []
        for (row,) in rows:
            with contextlib.suppress(msgspec.DecodeError, TypeError):  # it is damaged
                records.append(msgspec.json.decode(row, type=TurnRecord))
        return sorted(records, key=lambda record: record.turn)

    def _from_records(self) -> State:
        """Release 0.1.0 stored no verdicts, so all that its turns left standing awaits one."""
        state = State()
        if records := [record for record in self.records() if record.files]:
            undone = {turn.id for turn in self._store.turns(self.id) if turn.undone}
            for record in (each for each in records if each.turn not in undone):
                state.turn = record.turn
                for path, change in record.files.items():
                    _add(state, path, change)
        return state


class Backlogs:
    """Gives a session's turns and its reviewers the same Backlog."""

    def __init__(self, paths: Paths, store: Store) -> None:
        self._paths, self._store = paths, store
        self._in_use: weakref.WeakValueDictionary[str, Backlog] = weakref.WeakValueDictionary()
        self.listeners: list[Callable[[BacklogChanged], None]] = []
        self.followers: list[Callable[[FileVisited], None]] = []

    def of(self, session_id: str) -> Backlog:
        if not (backlog := self._in_use.get(session_id)):
            backlog = Backlog(self._paths, self._store, session_id, self._tell)
            self._in_use[session_id] = backlog
        return backlog

    def _tell(self, news: BacklogChanged | FileVisited) -> None:
        if isinstance(news, FileVisited):
            for follower in self.followers:
                follower(news)
        else:
            for listener in self.listeners:
                listener(news)


def _add(state: State, path: str, change: FileChange) -> None:
    old = state.files.get(path, Pending(()))
    modes = old.modes[0] or change.modes[0], change.modes[1] or old.modes[1]
    spans = *old.spans, (change.before, change.after)
    _put(state, path, Pending(spans, modes, change.contested or old.doubt, old.edited))


def _put(state: State, path: str, pending: Pending) -> None:
    if spans := _joined(pending.spans) or (pending.spans[-1:] if pending.changes_mode else ()):
        state.files[path] = replace(pending, spans=spans)
    else:
        state.files.pop(path, None)


def _joined(spans: Collection[Span]) -> tuple[Span, ...]:
    joined: list[Span] = []
    for before, after in spans:
        start = joined.pop()[0] if joined and joined[-1][1] == before else before
        if start != after:
            joined.append((start, after))
    return tuple(joined)
