"""Records one turn's changes as they happen. A turn that changes nothing costs nothing."""

import contextlib
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.content.text import valid_unicode
from magent.editor.protocol import EditorError
from magent.ledger.saves import SaveLog
from magent.ledger.thread import Thread
from magent.workspace.undo.checkpoints.baseline import Baseline, Difference
from magent.workspace.undo.expiry import expire_if_due
from magent.workspace.undo.record import MOVED_IN, NOTE_PREFIX, FileChange, Span, TurnRecord
from magent.workspace.undo.review.backlog import Backlog

_BETWEEN_EDITS = "it was changed between the agent's edits"
_CLOCK_SLACK = 0.02  # file times come from a coarser clock than ours


class Write(Struct, frozen=True):
    """None stands for no file."""

    path: str
    old: bytes | None
    new: bytes | None
    make: Callable[[], Awaitable[bytes | None]]  # returns what it saved


class Recorder:
    def __init__(
        self,
        thread: Thread,
        turn: int,
        scope: Scope,
        paths: Paths,
        saves: SaveLog,
        backlog: Backlog,
        environment: Callable[[], Mapping[str, str]],
    ) -> None:
        self._thread, self._paths = thread, paths
        self._backlog, self._contents = backlog, backlog.contents
        backlog.left_as.clear()
        self._saves, self._environment = saves, environment
        self._scope, self._root = scope, scope.directory
        self._lock = trio.Lock()
        self._began = time.time()
        self._record = TurnRecord(turn)
        self._baseline: Baseline | None = None
        self._commands: list[tuple[float, float]] = []
        self._own_saves: set[tuple[str, float]] = set()
        self._at_baseline: dict[str, str | None] = {}  # what the file tools had written by then
        self._found_edited: set[str] = set()  # by someone else, since the baseline
        self._commands_before_write: dict[str, int] = {}
        self._is_over = False

    def end(self) -> bool:
        """Whether `finish` has work to do. A child that goes on can take no baseline now."""
        self._is_over = True
        return bool(self._baseline or self._record.files)

    async def write(self, *writes: Write) -> list[bytes | None]:
        """Make them in order, and return what each saved. They may be cut off, so they are on
        record first. After one that fails, no more are made."""
        if not writes:
            return []
        async with self._backlog.lock:
            try:
                return await self._write(writes)
            finally:
                self._backlog.announce(valid_unicode(each.path) for each in writes)

    async def _write(self, writes: Sequence[Write]) -> list[bytes | None]:
        spans = await self._put((each.old, each.new) for each in writes)
        planned = list(zip((valid_unicode(each.path) for each in writes), spans, strict=True))
        for name, (before, intended) in planned:
            self._expect_write(name, before).unconfirmed = intended
            self._backlog.add(name, FileChange(before, intended))
        saved: list[bytes | None] = []
        try:
            self._save_backlog()
            self._save()
            await self._thread.stored()
            for each, (_, intended) in zip(writes, spans, strict=True):
                saved.append(await each.make())
                await self._confirm(each, intended, saved[-1])
        except (MagentError, OSError) as error:
            is_unanswered = isinstance(error, EditorError) and error.code.startswith("editor_")
            for name, (before, intended) in planned[len(saved) + is_unanswered :]:
                self._record.files[name].unconfirmed = None
                self._backlog.add(name, FileChange(intended, before))
            self._save_backlog()
            raise
        finally:
            self._save(at_once=False)
        return saved

    async def _confirm(self, write: Write, intended: str | None, saved: bytes | None) -> None:
        name, after = valid_unicode(write.path), intended
        if saved != write.new:
            with trio.CancelScope(shield=True):  # the write has happened
                [(_, after)] = await self._put([(write.new, saved)])
        self._record.files[name].after, self._record.files[name].unconfirmed = after, None
        self._backlog.hearing.moved(name, after)  # a child's work is no news to its parent
        if after != intended:
            self._backlog.add(name, FileChange(intended, after))
            self._save_backlog()
        if not self._scope.remote:
            with contextlib.suppress(OSError, MagentError):
                self._own_saves.add((write.path, os.path.getmtime(write.path)))
                self._saves.wrote(self._thread.id, write.path)

    def _save_backlog(self) -> None:
        state = self._backlog.state
        state.scope, state.turn = self._scope, max(state.turn, self._record.turn)
        self._backlog.save()

    def is_own_doing(self, path: str) -> bool:
        """Whether a file's latest change came while a command ran, and is nobody's save."""
        if not self._commands or self._scope.remote:
            return bool(self._commands)
        try:
            changed = os.path.getctime(path)
        except OSError:
            return True
        is_in_a_command = changed > self._began and not self._was_changed_between_commands(changed)
        return is_in_a_command and path not in self._last_saved_by_others()

    def _last_saved_by_others(self) -> set[str]:
        found = set()
        for save in self._saves.writes_of_others(self._thread.id, self._began):
            with contextlib.suppress(OSError):
                if save not in self._own_saves and os.path.getmtime(save[0]) == save[1]:
                    found.add(save[0])
        return found

    def _expect_write(self, path: str, found: str | None) -> FileChange:
        was_edited = False
        if not self._scope.remote:
            with contextlib.suppress(OSError):
                was_edited = self._was_changed_between_commands(os.path.getctime(path))
            folder = path
            while not os.path.lexists(folder := os.path.dirname(folder)):
                self._record.folders.setdefault(folder, (None, 0o777))
        if not (change := self._record.files.get(path)):
            change = self._record.files[path] = FileChange(found, found)
            if was_edited:
                self._found_edited.add(path)
        elif found not in (change.after, change.unconfirmed or change.after):
            if was_edited or self._commands_before_write.get(path) == len(self._commands):
                change.contested = _BETWEEN_EDITS
            elif path not in self._last_saved_by_others():  # so a command did it
                left = self._backlog.left_as.get(path, change.after)
                self._backlog.add(path, FileChange(left, found))
        change.after = found
        self._commands_before_write[path] = len(self._commands)
        return change

    @contextlib.asynccontextmanager
    async def command(self) -> AsyncIterator[None]:
        """Wrap anything that may change files in ways that it cannot name."""
        async with self._lock:
            if not (self._commands or self._baseline or self._is_over):
                await self._take_baseline()
        began = time.time()
        try:
            yield
        finally:
            self._commands.append((began, time.time()))

    async def finish(self) -> None:
        """Complete the record. Call once the turn's last call has ended."""
        if baseline := self._baseline:
            self._baseline = None
            self._backlog.recount()  # which reads it, before this turn's record looks like 0.1.0's
            written = {path: (c.before, c.after) for path, c in self._record.files.items()}
            with contextlib.closing(baseline):
                await self._add_differences(baseline)
            async with self._backlog.lock:
                self._review_what_commands_did(written)
        if self._record.files:
            await self._backlog.pin(self._record)
        await trio.to_thread.run_sync(expire_if_due, self._paths)

    def _review_what_commands_did(self, written: Mapping[str, Span]) -> None:
        """`written` is what the file tools did, which already awaits review."""
        backlog, theirs = self._backlog, self._last_saved_by_others()
        found = {p: c for p, c in self._record.files.items() if c.inferred or None not in c.modes}
        for path, change in found.items():
            before, after = written.get(path, (change.before, change.before))
            if before != change.before:
                backlog.begin_earlier(path, before, change.before)
            if path not in theirs:
                backlog.add(path, replace(change, before=backlog.left_as.get(path, after)))
        if found:
            self._save_backlog()
            backlog.announce(found)

    async def _add_differences(self, baseline: Baseline) -> None:
        try:
            differences = await baseline.differences(list(self._record.files))
            spans = await self._put((each.before, each.after) for each in differences)
            for difference, span in zip(differences, spans, strict=True):
                self._add(difference, *span)
            self._spare_what_moved_in(differences)
            for folder, modes in baseline.folders.items():
                self._record.folders.setdefault(valid_unicode(folder), modes)
            for path, saved_at in self._saves.writes_of_others(self._thread.id, self._began):
                if (path, saved_at) not in self._own_saves and path in self._record.files:
                    self._record.files[path].contested = "you or another session saved it meanwhile"
            self._record.uncovered += map(valid_unicode, baseline.uncovered)
        except (MagentError, OSError) as error:
            self._not_covered(error)
        self._record.is_open = False
        self._save()

    async def _take_baseline(self) -> None:
        baseline = Baseline(self._root, self._paths.state, self._environment())
        try:
            if self._scope.remote:
                raise MagentError("the project is on another host")
            if not self._scope.is_project:
                raise MagentError("this folder is not a project")
            await baseline.take()
            self._baseline = baseline
            self._at_baseline = {path: c.after for path, c in self._record.files.items()}
            self._record.ran = self._record.is_open = True
        except (MagentError, OSError) as error:
            self._not_covered(error)
        finally:
            if not self._baseline:
                baseline.close()
        self._save()

    def _add(self, found: Difference, before: str | None, after: str | None) -> None:
        if valid_unicode(found.path) != found.path:
            self._record.uncovered.append(f"The name {valid_unicode(found.path)} is not UTF-8.")
            return
        if not (change := self._record.files.get(found.path)):
            if before == after and found.modes[0] == found.modes[1]:
                return
        elif found.path in self._at_baseline:
            if before != self._at_baseline[found.path]:
                change.contested = _BETWEEN_EDITS
        elif found.path not in self._found_edited and change.before != before:
            change.before, change.inferred = before, True  # a command came first
        if not change or change.after != after:
            if found.status and self._was_changed_between_commands(found.status.changed):
                name = found.path.removeprefix(f"{self._root}/")
                self._record.uncovered.append(f"{name} changed while the agent ran no command.")
                return
            change = self._record.files.setdefault(found.path, FileChange(before, after))
            change.inferred = True
        change.after, change.modes = after, found.modes
        change.contested = found.obstacle or change.contested

    def _spare_what_moved_in(self, differences: list[Difference]) -> None:
        """A file older than the turn, with contents that we do not know, may be the only copy."""
        known = {change.before for change in self._record.files.values()}
        known.update(self._at_baseline.values())
        for found in differences:
            is_old = found.status and found.status.written < self._began - _CLOCK_SLACK
            change = self._record.files.get(found.path)
            if is_old and change and change.after and change.after not in known:
                change.contested = MOVED_IN

    def _was_changed_between_commands(self, when: float) -> bool:
        # Moving a folder keeps its files' old times, so those prove nothing.
        return when > self._began and not any(
            began - _CLOCK_SLACK <= when <= ended + _CLOCK_SLACK for began, ended in self._commands
        )

    async def _put(self, texts: Iterable[tuple[bytes | None, bytes | None]]) -> list[Span]:
        def put(old: bytes | None, new: bytes | None) -> Span:
            trio.from_thread.check_cancelled()
            return self._contents.put(old), self._contents.put(new, like=old)

        return await trio.to_thread.run_sync(lambda: [put(*pair) for pair in texts])

    def _not_covered(self, error: Exception) -> None:
        self._record.uncovered.append(valid_unicode(f"What commands did is unknown: {error}."))

    def _save(self, at_once: bool = True) -> None:
        self._thread.set_note(f"{NOTE_PREFIX}{self._record.turn}", self._record, at_once)
