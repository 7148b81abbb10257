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

_PATIENCE = 30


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


def claim_or_find(paths: Paths) -> BinaryIO | None:
    """The claim, or None once another daemon is listening. One may be starting or stopping."""
    for _ in _polling(f"The daemon did not start. See {paths.log}."):
        if (lock := claim(paths)) or paths.server.exists():
            break
    return lock


def detach(paths: Paths, lock: BinaryIO) -> bool:
    """Fork. The child gets True, and outlives whatever started us. We wait until it listens."""
    errors = paths.state / "daemon.stderr"
    if child := os.fork():
        lock.close()
        for _ in _polling(f"The daemon did not start. See {paths.log}."):
            if paths.server.exists():
                return False
            if os.waitpid(child, os.WNOHANG)[0]:
                said = errors.read_text(errors="replace").strip().removeprefix("magent: ")
                raise MagentError(f"The daemon failed to start. {said}")
    os.setsid()
    os.chdir("/")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(errors, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), 1)
    os.dup2(1, 2)
    return True


@contextlib.contextmanager
def announced(paths: Paths, url: str, token: str) -> Iterator[None]:
    draft = paths.server.with_suffix(".new")
    draft.touch(0o600)
    draft.write_text(json.dumps({"url": url, "token": token, "pid": os.getpid()}))
    draft.replace(paths.server)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if token in paths.server.read_text():  # in a folder made anew, it is another daemon's
                paths.server.unlink()


def running(paths: Paths) -> dict[str, Any] | None:
    """The contents of server.json, if its daemon is alive. The lock shows that; a pid cannot."""
    while not (lock := claim_or_find(paths)):
        with contextlib.suppress(FileNotFoundError):  # it has just begun to stop
            server: dict[str, Any] = json.loads(paths.server.read_text())
            return server
    lock.close()
    return None


def stop(paths: Paths) -> bool:
    if not (server := running(paths)):
        return False
    with contextlib.suppress(ProcessLookupError):  # it has just died
        os.kill(server["pid"], signal.SIGTERM)
    for _ in _polling(f"The daemon did not stop. `kill -9 {server['pid']}` is safe."):
        if running(paths) != server:
            break
    return True


def _polling(complaint: str) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        yield
        time.sleep(0.005)
    raise MagentError(complaint)
