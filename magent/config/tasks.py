"""A project's `[tasks]` table: what a background task's worktree needs before tests run there."""

from msgspec import Struct


class TaskSetup(Struct, frozen=True, forbid_unknown_fields=True):
    copy: tuple[str, ...] = ()  # git-ignored files and folders, as globs below the project's root
    setup: str = ""  # a shell command
