"""One writer for each session, by a lock that dies with its process."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from magent.config.errors import MagentError


@contextlib.contextmanager
def writer_lock(state: Path, session_id: str) -> Iterator[None]:
    folder = state / "locks"
    folder.mkdir(0o700, exist_ok=True)
    path = folder / session_id
    while True:
        with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                holder = file.read().decode().strip() or "unknown"
                raise MagentError(
                    f"Session {session_id} is open in another Magent (process {holder}). "
                    "Close it there, or start a new session.",
                    "locked",
                ) from None
            if os.fstat(file.fileno()).st_nlink == 0:
                continue  # the last holder removed this file between our open and our lock
            file.write(b"%-10d" % os.getpid())
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
            return


def is_held(state: Path, session_id: str) -> bool:
    """Goes by the holder's process id: to try the lock could make a real writer fail."""
    try:
        os.kill(int((state / "locks" / session_id).read_text()), 0)
    except (OSError, ValueError):
        return False
    return True
