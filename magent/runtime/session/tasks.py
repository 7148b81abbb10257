"""What a background task's turns do beyond any other's."""

from typing import assert_never

from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.credentials import Masker
from magent.permissions.project import load_project
from magent.runtime.mail.requests import ApplyTask, DiscardTask
from magent.runtime.overview.unread import mark_read
from magent.runtime.queued_turn import QueuedTurn
from magent.runtime.session.state import SessionState
from magent.runtime.tasks.record import task_of
from magent.runtime.tasks.worktree import TaskWorktree


async def prepare_worktree(state: SessionState, queued: QueuedTurn) -> None:
    """In a task, have the turn work in the worktree, once that is ready."""
    if task_of(state.thread):
        queued.request = replace(queued.request, workspace=state.workplace)
        state.link.status.doing("Setting up its worktree")
        setup = load_project(state.scope, state.services.paths).tasks
        masker = Masker(state.services.environment_for(state.link.origin))
        await (await _worktree(state)).make_ready(setup, masker)
        state.link.status.doing()


async def conclude(state: SessionState, turn: int, chore: ApplyTask | DiscardTask) -> str:
    if not task_of(state.thread):
        raise MagentError("This session is no background task.", "invalid")
    if running := ", ".join(state.jobs.runs):
        raise MagentError(f"Its worktree is in use. Stop {running} first.", "busy")
    worktree = await _worktree(state)
    mark_read(state.thread, save=False)
    backlog = state.services.backlogs.of(state.thread.id)
    await state.recordings.finished()
    written = {path for record in backlog.records() for path in record.files}
    ignored = await worktree.keep_ignored(sorted(written), state.services.paths)
    match chore:
        case ApplyTask():
            state.link.status.doing("Applying")
            with state.recordings.of_turn(turn, state.scope, lambda: worktree.environment) as undo:
                said = await worktree.apply(undo)
        case DiscardTask():
            state.link.status.doing("Discarding")
            said = await worktree.discard(state.services.paths)
        case _:
            assert_never(chore)
    await state.recordings.finished()
    backlog.clear()  # that was the verdict on all of it
    return said + ignored


async def _worktree(state: SessionState) -> TaskWorktree:
    environment = state.services.command_environment(state.link.origin, state.settings)
    return await TaskWorktree.locate(state.thread, state.link.editor, environment)
