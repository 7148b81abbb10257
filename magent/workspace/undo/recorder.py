"""Records one turn's changes as they happen. A turn that changes nothing costs nothing."""

import contextlib
import os
import re
import time
from collections.abc import AsyncIterator, Callable, Mapping
from typing import TYPE_CHECKING

import trio

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.content.text import valid_unicode
from magent.ledger.activity import Activity
from magent.ledger.thread import Thread
from magent.workspace.undo.record import NOTE_PREFIX, Contents, FileChange, TurnRecord, undo_folder

if TYPE_CHECKING:
    from magent.workspace.undo.baseline import Baseline, Difference

_ONLY_READS = r"(cat|ls|pwd|head|tail|wc|grep|echo|which|git status)( [\w ./:,=+@*'\"-]*)?"
_CLOCK_SLACK = 0.02  # file times come from a coarser clock than ours


class Recorder:
    def __init__(
        self,
        thread: Thread,
        turn: int,
        scope: Scope,
        paths: Paths,
        activity: Activity,
        environment: Callable[[], Mapping[str, str]],
    ) -> None:
        self._thread, self._folder = thread, undo_folder(paths, thread.id)
        self._contents = Contents(self._folder)
        self._activity, self._environment = activity, environment
        self._scope, self._root = scope, scope.directory
        self._lock = trio.Lock()
        self._began = time.time()
        self._record = TurnRecord(turn)
        self._baseline: Baseline | None = None
        self._commands: list[tuple[float, float]] = []
        self._own_saves: set[tuple[str, float]] = set()
        self._written_first: set[str] = set()  # before any command, so before the baseline
        self._commands_before_write: dict[str, int] = {}

    @property
    def has_baseline(self) -> bool:
        return self._baseline is not None

    async def wrote(self, path: str, old: bytes | None, new: bytes) -> None:
        """Call after a file tool has changed `path`."""
        with trio.CancelScope(shield=True):  # the write has happened
            before, after = await self._contents.put(old), await self._contents.put(new)
        change = self._record.files.setdefault(valid_unicode(path), FileChange(before, before))
        if change.after != before and self._commands_before_write[path] == len(self._commands):
            change.contested = "it was changed between the agent's edits"
        change.after = after
        if not self._commands:
            self._written_first.add(path)
        self._commands_before_write[path] = len(self._commands)
        if not self._scope.remote:
            with contextlib.suppress(OSError):
                self._own_saves.add((path, os.path.getmtime(path)))
            self._activity.wrote(self._thread.id, path)
        self._save()

    @contextlib.asynccontextmanager
    async def command(self, line: str | None) -> AsyncIterator[None]:
        """Wrap anything that may change files in ways that it cannot name."""
        if line and re.fullmatch(_ONLY_READS, line):
            yield
            return
        async with self._lock:
            if not self._commands and not self._baseline:
                await self._take_baseline()
        began = time.time()
        try:
            with self._activity.running(self._thread.id, self._root):
                yield
        finally:
            self._commands.append((began, time.time()))

    async def finish(self) -> None:
        """Look at what the commands did. Call once the turn's last call has ended."""
        if not (baseline := self._baseline):
            return
        self._baseline = None
        try:
            others = self._activity.others(self._thread.id, self._root, self._began)
            for difference in await baseline.differences():
                await self._add(difference, others.command_ran)
            for path, saved_at in others.writes:
                if (path, saved_at) not in self._own_saves and path in self._record.files:
                    self._record.files[path].contested = "you or another session saved it meanwhile"
            self._record.uncovered += map(valid_unicode, baseline.uncovered)
        except (MagentError, OSError) as error:
            self._not_covered(error)
        self._record.is_open = False
        self._save()

    async def _take_baseline(self) -> None:
        from magent.workspace.undo.baseline import Baseline

        baseline = Baseline(self._root, self._folder, self._environment())
        try:
            if self._scope.remote:
                raise MagentError("the project is on another host")
            if not self._scope.is_project:
                raise MagentError("this folder is not a project")
            await baseline.take()
            self._baseline = baseline
            self._record.ran = self._record.is_open = True
        except (MagentError, OSError) as error:
            self._not_covered(error)
        self._save()

    async def _add(self, found: "Difference", others_ran: bool) -> None:
        if valid_unicode(found.path) != found.path:
            self._record.uncovered.append(f"The name {valid_unicode(found.path)} is not UTF-8.")
            return
        before, after = (
            await self._contents.put(found.before),
            await self._contents.put(found.after),
        )
        change = self._record.files.get(found.path)
        if change and found.path not in self._written_first:
            change.before = before  # a command came first, and may have changed it too
        if change and change.after == after:
            return
        if found.status and self._was_changed_between_commands(found.status.st_ctime):
            return  # so it is not the agent's doing
        change = self._record.files.setdefault(found.path, FileChange(before, after))
        change.after, change.was_executable = after, found.was_executable
        change.is_executable = bool(found.status and found.status.st_mode & 0o100)
        if others_ran:
            change.contested = "another session ran a command here at the same time"

    def _was_changed_between_commands(self, when: float) -> bool:
        # Moving a folder keeps its files' old times, so those prove nothing.
        return when > self._began and not any(
            began - _CLOCK_SLACK <= when <= ended + _CLOCK_SLACK for began, ended in self._commands
        )

    def _not_covered(self, error: Exception) -> None:
        self._record.uncovered.append(valid_unicode(f"What commands did is unknown: {error}."))

    def _save(self) -> None:
        self._thread.set_note(f"{NOTE_PREFIX}{self._record.turn}", self._record)
