"""Emacs keeps a `.#name` lock beside a file for as long as it has unsaved changes to it."""

import os
import re
import socket

from magent.config.errors import MagentError


def lock_name(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".#{name}")


def refuse_if_locked(path: str, owner: str) -> None:
    """`owner` is the lock's text, `user@host.pid:boot`."""
    if not _has_died(owner):
        raise MagentError(
            f"{path} has unsaved changes in an Emacs ({owner}). Ask the user to save or revert "
            f"it there or, if that Emacs is gone, to delete {lock_name(path)}.",
            "buffer_conflict",
        )


def _has_died(owner: str) -> bool:
    """Only a process on this machine can be known to be dead."""
    match = re.fullmatch(r".*@([^@]*)\.(\d{1,9})(?::-?\d+)?", owner)
    if not match or match[1] != socket.gethostname():
        return False
    try:
        os.kill(int(match[2]), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass  # it is another user's
    return False
