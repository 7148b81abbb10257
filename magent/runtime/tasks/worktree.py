"""A background task's worktree: making it ready, applying it, and discarding it."""

import posixpath
from collections.abc import Collection, Mapping
from typing import Self

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.tasks import TaskSetup
from magent.content.credentials import Masker
from magent.content.text import printable
from magent.editor.protocol import Editor
from magent.ledger.thread import Thread
from magent.permissions.guards.places import is_within
from magent.permissions.guards.secret_names import holds_secrets
from magent.runtime.tasks.record import NOTE, BackgroundTask, Stage, task_of, workplace
from magent.tools.kit.output import LiveOutput
from magent.workspace.host import open_workspace
from magent.workspace.protocol import Workspace
from magent.workspace.undo.kept import KEPT_DAYS, KeptCopies
from magent.workspace.undo.recorder import Recorder
from magent.workspace.worktrees.merging import write_merge
from magent.workspace.worktrees.worktree import Worktree

_NESTED_REPOSITORY = "160000"  # git's mode for one
_NAMES_SHOWN = 20


class TaskWorktree(Struct, frozen=True):
    """It is made by the task's first turn, and again by a turn after it was removed."""

    thread: Thread
    project: Workspace
    environment: Mapping[str, str]
    worktree: Worktree

    @classmethod
    async def locate(
        cls, thread: Thread, editor: Editor | None, environment: Mapping[str, str]
    ) -> Self:
        project = open_workspace(thread.header.scope, editor)
        worktree = await Worktree.locate(project, environment, thread.id)
        return cls(thread, project, environment, worktree)

    def claim(self) -> None:
        """Make the session a task."""
        self.thread.set_note(NOTE, BackgroundTask(self.project.remote + self.worktree.root))

    async def make_ready(self, setup: TaskSetup, masker: Masker) -> None:
        if not await self.worktree.exists():
            await self.worktree.create(holds_secrets)
        elif (task := task_of(self.thread)) and task.stage == "ready":
            return
        self._reach("made")
        if setup.copy:
            await self.worktree.copy_ignored(setup.copy)
        if setup.setup:
            await self._run_setup(setup.setup, masker)
        self._reach("ready")

    async def apply(self, recorder: Recorder) -> str:
        """Merge its changes into the project's files, all or none."""
        worktree, applied = self.worktree, []
        theirs = await self._snapshot()
        if await worktree.changed(worktree.base, theirs):
            ours, merged = await self._merge(theirs)
            if applied := list(await worktree.changed(ours, merged)):
                await write_merge(worktree, ours, merged, self.project, recorder)
                await self.project.refresh_buffers()
        said = f"Applied to the project: {_listed(applied)}." if applied else "Nothing to apply."
        return said + await self._remove(theirs)

    async def discard(self, paths: Paths) -> str:
        """Remove it, once each file that it added or changed has been copied."""
        worktree, theirs = self.worktree, await self._snapshot()
        changes = await worktree.changed(worktree.base, theirs)
        ids = {name: c.new_id for name, c in changes.items() if c.new_mode != _NESTED_REPOSITORY}
        blobs, kept = await worktree.blobs(ids.values()), KeptCopies(paths, worktree.top)

        def keep_all() -> None:
            for name in (name for name, id in ids.items() if id in blobs):
                kept.keep(posixpath.join(worktree.top, name), blobs[ids[name]])

        try:
            await trio.to_thread.run_sync(keep_all)
        except OSError as error:
            raise MagentError(f"Nothing was discarded, as no copy could be kept: {error}") from None
        said = f"Discarded: {_listed(list(changes))}." if changes else "Nothing to discard."
        if blobs:
            said += f" Copies are kept for {KEPT_DAYS} days in `{kept.folder}`."
        return said + await self._remove(theirs)

    async def keep_ignored(self, written: Collection[str], paths: Paths) -> str:
        """Copy the git-ignored files among `written`, which no snapshot has. Says where to."""
        top, kept = f"{self.worktree.path}/", KeptCopies(paths, self.worktree.path)
        if not written or not await self.worktree.exists():
            return ""
        ignored = [top + name.rstrip("/") for name in await self.worktree.ignored()]
        place, names = open_workspace(workplace(self.thread), self.project.editor), []
        for path in (p for p in written if any(is_within(p, entry) for entry in ignored)):
            if (data := await place.read(path)) is not None:
                await trio.to_thread.run_sync(kept.keep, path, data)
                names.append(path.removeprefix(top))
        return f" Git ignores {_listed(names)}, kept in `{kept.folder}`." if names else ""

    async def _snapshot(self) -> str:
        if not await self.worktree.exists():
            await self.worktree.clear_unfinished()
            self._reach("none")
            raise MagentError("This task has no worktree. Its next prompt makes one.", "not_found")
        return await self.worktree.snapshot()

    async def _merge(self, theirs: str) -> tuple[str, str]:
        try:
            return await self.worktree.merge(theirs)
        except MagentError as conflict:
            details = str(conflict).partition("\n")[2]  # its first line advises a model
            raise MagentError(
                "Nothing was applied, as the project has changed in the same places. Settle "
                f"that in {self.worktree.path} or in the project, and apply again.\n{details}",
                conflict.code,
            ) from None

    async def _remove(self, tree: str) -> str:
        """What to add to the answer."""
        if not await self.worktree.remove_if_it_holds(tree):
            return f" `{self.worktree.path}` stays, as it holds a repository or newer changes."
        self._reach("none")
        return ""

    async def _run_setup(self, command: str, masker: Masker) -> None:
        place, output = (
            open_workspace(workplace(self.thread), self.project.editor),
            LiveOutput(masker),
        )
        ended = await place.run(["bash", "-c", command], self.environment, output.write)
        if ended.status:
            raise MagentError(
                f"The task's set-up command ended with status {ended.status}. The next prompt "
                f"runs it again.\n$ {command}\n{output.text()[-2000:]}",
                "task_setup",
            )

    def _reach(self, stage: Stage) -> None:
        task = task_of(self.thread)
        assert task
        self.thread.set_note(NOTE, replace(task, stage=stage))


def _listed(names: list[str]) -> str:
    more = [f"and {len(names) - _NAMES_SHOWN} more"] if len(names) > _NAMES_SHOWN else []
    return printable(", ".join([*(f"`{name}`" for name in names[:_NAMES_SHOWN]), *more]))
