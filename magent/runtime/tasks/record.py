"""What makes a session a background task: all its turns run in a git worktree of its own."""

from typing import Literal

from msgspec import Struct

from magent.config.scope import Scope
from magent.ledger.thread import Thread

NOTE = "task"
Stage = Literal["none", "made", "ready"]  # of its worktree, which is ready once it is set up


class BackgroundTask(Struct, frozen=True):
    folder: str  # what stands for the project's root in the worktree, as Emacs names it
    stage: Stage = "none"


def task_of(thread: Thread) -> BackgroundTask | None:
    return thread.note(NOTE, BackgroundTask)


def workplace(thread: Thread) -> Scope:
    """Where the session's tools work."""
    return Scope(task.folder, True) if (task := task_of(thread)) else thread.header.scope
