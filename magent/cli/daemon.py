"""The daemon as a process: one for each state folder, found through server.json."""

import contextlib
import fcntl
import json
import os
import signal
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

from magent.config.errors import MagentError
from magent.config.paths import Paths

_START_SECONDS = 30


def claim(paths: Paths) -> BinaryIO | None:
    """The right to be the daemon, held while the file is open. None if another has it."""
    lock = open(paths.state / "daemon.lock", "ab")  # noqa: SIM115
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    paths.server.unlink(missing_ok=True)  # left by a daemon that was killed
    return lock


def detach(paths: Paths, lock: BinaryIO) -> bool:
    """Fork. The child gets True and the lock, and outlives whatever started us."""
    if os.fork():
        lock.close()
        return False
    os.setsid()
    os.chdir("/")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    errors = os.open(paths.state / "daemon.stderr", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    os.dup2(errors, 1)
    os.dup2(errors, 2)
    return True


def await_announcement(paths: Paths) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not paths.server.exists():
        if time.monotonic() > deadline:
            raise MagentError(f"The daemon did not start in {_START_SECONDS} s. See {paths.log}.")
        with contextlib.suppress(ChildProcessError):
            if os.waitpid(-1, os.WNOHANG)[0]:
                said = (paths.state / "daemon.stderr").read_text(errors="replace").strip()
                raise MagentError(f"The daemon failed to start. {said.removeprefix('magent: ')}")
        time.sleep(0.005)


@contextlib.contextmanager
def announced(paths: Paths, url: str, token: str) -> Iterator[None]:
    draft = paths.server.with_suffix(".new")
    draft.touch(0o600)
    draft.write_text(json.dumps({"url": url, "token": token, "pid": os.getpid()}))
    draft.replace(paths.server)
    try:
        yield
    finally:
        paths.server.unlink(missing_ok=True)


def running(paths: Paths) -> dict[str, Any] | None:
    """The contents of server.json, if its daemon is alive. The lock shows that; a pid cannot."""
    if lock := claim(paths):
        lock.close()
        return None
    await_announcement(paths)
    server: dict[str, Any] = json.loads(paths.server.read_text())
    return server


def stop(paths: Paths) -> bool:
    if not (server := running(paths)):
        return False
    os.kill(server["pid"], signal.SIGTERM)
    deadline = time.monotonic() + _START_SECONDS
    while not (lock := claim(paths)):
        if time.monotonic() > deadline:
            raise MagentError(f"The daemon did not stop. `kill -9 {server['pid']}` is safe.")
        time.sleep(0.01)
    lock.close()
    return True
