"""The daemon as a process: one for each state folder, found through server.json."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import sys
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


def spawn(paths: Paths, lock: BinaryIO) -> None:
    """Hand `lock` to a daemon that outlives whatever started us, and wait until it listens.

    It is a new program, since on macOS a mere fork crashes when it asks for the system's proxies.
    """
    errors = paths.state / "daemon.stderr"
    errors.touch(0o600)
    # It starts in another folder, where a relative MAGENT_HOME would mean another place.
    home = {"MAGENT_HOME": str(paths.state)} if os.environ.get("MAGENT_HOME") else {}
    with lock, errors.open("wb") as output:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "magent", "serve", "--claim", str(lock.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env=os.environ | home,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    for _ in _polling(f"The daemon did not start. See {paths.log}."):
        if paths.server.exists():
            return
        if child.poll() is not None:
            said = errors.read_text(errors="replace").strip().removeprefix("magent: ")
            raise MagentError(f"The daemon failed to start. {said}")


def inherit(descriptor: int) -> BinaryIO:
    """The claim that `spawn` handed over. No command that the daemon runs may keep it."""
    os.set_inheritable(descriptor, False)
    return open(descriptor, "ab")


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
