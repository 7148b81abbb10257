"""The ledger's SQLite file: opening it, writing to it safely, and repairing it.

A commit reaches the operating system before it returns, so it survives `kill -9`.
Syncing to the disk is slow, and happens off the event loop after each turn. Nor does the loop
wait for another process that is writing: our writes queue up until it has finished.
"""

import contextlib
import fcntl
import logging
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import trio

from magent.config.errors import MagentError
from magent.ledger import damage
from magent.ledger.schema import migrate

_SYNC_INTERVAL = 0.2
_RETRY_INTERVAL = 0.02
_BLOCKING_SECONDS = 10  # how long a caller that is not on the event loop waits for the lock
# SQLite syncs in the first commit after a checkpoint, so on the loop. Hence they are kept rare.
WAL_SIZE = 4 * 2**20

log = logging.getLogger(__name__)


class LedgerBusy(MagentError):
    """Another connection holds the write lock."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._backlog: deque[Callable[[], None]] = deque()
        self._backlog_begun = trio.Event()
        self._may_defer = False
        self._identity: int | None = None
        self.notice: str | None = None  # what the user must be told about this ledger
        self._sync_wanted = trio.Event()
        self._is_new = False
        with self._failing_as("open"):
            self._in_use = open(path.with_suffix(".lock"), "ab")  # noqa: SIM115
            fcntl.flock(self._in_use, fcntl.LOCK_SH)
            if not damage.is_marked(path):
                try:
                    self._database = self._open()
                    return
                except damage.FAILURES as error:
                    if not damage.mark_if_damaged(path, error):
                        raise
            self._repair()

    def take_notice(self) -> str | None:
        """What the user must be told about this ledger, once."""
        notice, self.notice = self.notice, None
        return notice

    def close(self) -> None:
        self._database.execute(f"PRAGMA busy_timeout = {_BLOCKING_SECONDS * 1000}")
        self._write_backlog()
        if self._sync_wanted.is_set():
            self._commit()
            self._sync()
        self._database.close()
        self._in_use.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._failing_as("read"):
            return self._database.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def transaction(self, commit: bool = True) -> Iterator[sqlite3.Connection]:
        with self._failing_as("save to"):
            try:
                yield self._database
                if commit:
                    self._database.commit()
            except BaseException:
                self._database.rollback()
                raise

    def sync_soon(self) -> None:
        self._sync_wanted.set()

    def write_when_free(self, write: Callable[[], None]) -> bool:
        """Call `write` now and return True or, while the ledger is busy, again later."""
        try:
            if not self._backlog:
                write()
                return True
        except LedgerBusy:
            if not self._may_defer:
                raise
        self._backlog.append(write)
        self._backlog_begun.set()
        return False

    def is_gone(self) -> bool:
        """Whether the file was deleted or replaced. SQLite would go on writing to the old one."""
        try:
            return os.stat(self.path).st_ino != self._identity
        except OSError:
            return True

    def serve(self, nursery: trio.Nursery) -> None:
        """From now on never block: sync, and wait for other writers, in tasks of `nursery`."""
        self._database.execute("PRAGMA busy_timeout = 1")
        self._may_defer = True
        nursery.start_soon(self._keep_synced)
        nursery.start_soon(self._keep_backlog_written)

    async def _keep_backlog_written(self) -> None:
        while True:
            await self._backlog_begun.wait()
            while self._backlog:
                await trio.sleep(_RETRY_INTERVAL)
                self._write_backlog()
            self._backlog_begun = trio.Event()

    def _write_backlog(self) -> None:
        while self._backlog:
            try:
                self._backlog[0]()
            except LedgerBusy:
                return
            except MagentError as error:
                log.warning("%s", error)
            self._backlog.popleft()
            self.sync_soon()

    async def _keep_synced(self) -> None:
        while True:
            await self._sync_wanted.wait()
            self._sync_wanted = trio.Event()
            self._commit()
            await trio.to_thread.run_sync(self._sync)
            await trio.sleep(_SYNC_INTERVAL)  # turns that end meanwhile share the next sync

    def _commit(self) -> None:
        with contextlib.suppress(MagentError), self.transaction():
            pass

    def _sync(self) -> None:
        try:
            with open(f"{self.path}-wal", "rb") as journal:
                os.fsync(journal.fileno())
                is_full = os.fstat(journal.fileno()).st_size > WAL_SIZE
            if is_full or self._is_new:
                with contextlib.closing(self._connect()) as database:
                    database.execute("PRAGMA wal_checkpoint(PASSIVE)")
                self._is_new = False
        except (OSError, sqlite3.Error):
            log.exception("could not sync the ledger")

    def _open(self) -> sqlite3.Connection:
        if not self.path.exists():
            self.path.touch(0o600)
        with (
            open(self.path.with_suffix(".opening"), "ab") as turnstile,
            contextlib.ExitStack() as on_failure,
        ):
            fcntl.flock(turnstile, fcntl.LOCK_EX)  # SQLite will not wait to enter WAL mode
            database = on_failure.enter_context(contextlib.closing(self._connect()))
            if not self.path.stat().st_size:
                database.execute("PRAGMA synchronous = OFF")  # it has nothing to lose yet
                self._is_new = True  # so only a checkpoint will sync the file and its folder
            database.execute("PRAGMA journal_mode = WAL")
            migrate(database)
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute("PRAGMA secure_delete = ON")  # or a deleted session's old rows linger
            database.execute("PRAGMA wal_autocheckpoint = 8000")  # `_sync` should come first
            database.execute(f"PRAGMA journal_size_limit = {WAL_SIZE}")
            on_failure.pop_all()
        self._identity = self.path.stat().st_ino
        return database

    def _repair(self) -> None:
        try:
            fcntl.flock(self._in_use, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MagentError(f"{self.path} is damaged. {damage.CURE}", "ledger") from None
        aside = damage.set_aside(self.path)
        self._database = self._open()
        self.notice = damage.salvage(aside, self._database)
        log.warning("%s", self.notice)
        fcntl.flock(self._in_use, fcntl.LOCK_SH)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=_BLOCKING_SECONDS, isolation_level="IMMEDIATE")

    @contextlib.contextmanager
    def _failing_as(self, verb: str) -> Iterator[None]:
        if self._identity and self.is_gone():
            raise MagentError(
                f"{self.path} was deleted while Magent ran, so nothing can be stored or read. "
                "Start Magent again.",
                "ledger",
            )
        try:
            yield
        except (sqlite3.Error, OSError, *damage.FAILURES) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                message = f"Could not {verb} {self.path}: another process has locked it."
                raise LedgerBusy(message, "ledger") from error
            cure = damage.CURE if damage.mark_if_damaged(self.path, error) else ""
            message = f"Could not {verb} {self.path}: {error}. {cure}"
            raise MagentError(message.strip(), "ledger") from error
