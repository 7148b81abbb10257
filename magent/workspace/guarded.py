"""What every workspace does about Emacs: no change may lose, or go behind, a buffer's text."""

import abc
import contextlib
import copy
from typing import Self

from magent.config.errors import MagentError
from magent.config.scope import tramp_prefix
from magent.editor import buffers
from magent.editor.protocol import ClientGone, Editor, EditorError
from magent.workspace.locks import refuse_if_locked
from magent.workspace.revisions import find_revision, find_splice

_SAVE_SECONDS = 30  # save hooks run formatters
_REFRESH_SECONDS = 5


class UnsavedBuffer(MagentError):
    """The attached Emacs has unsaved changes, which the user could agree to save."""

    def __init__(self, path: str) -> None:
        message = f"{path} has unsaved changes in Emacs. Ask the user to save or revert it."
        super().__init__(message, "buffer_conflict")
        self.path = path


class GuardedWorkspace(abc.ABC):
    def __init__(self, root: str, editor: Editor | None, remote: str = "") -> None:
        self.root, self.remote = root, remote
        self.editor = editor
        self._may_run_remotely = True

    def without_remote_processes(self) -> Self:
        limited = copy.copy(self)
        limited._may_run_remotely = False
        return limited

    @abc.abstractmethod
    async def read(self, path: str) -> bytes | None: ...

    @abc.abstractmethod
    async def _lock_owner(self, path: str) -> str | None: ...

    @abc.abstractmethod
    async def _replace(
        self, path: str, data: bytes | None, replaces: bytes | None, mode: int | None = None
    ) -> None:
        """Change the file itself, if it still holds `replaces`. None stands for no file."""

    async def write(self, path: str, data: bytes, replaces: bytes | None) -> bytes:
        is_visited = await self.check_buffers(path)
        if is_visited and (revision := await self._change_buffer(path, data, replaces)):
            if revision == await find_revision(data):
                return data
            return await self.read(path) or b""
        await self._replace(path, data, replaces)
        if is_visited:
            await self._refresh(path)
        return data

    async def put_back(
        self, path: str, data: bytes | None, replaces: bytes | None, mode: int | None = None
    ) -> None:
        is_visited = await self.check_buffers(path)
        await self._replace(path, data, replaces, mode)
        if is_visited and data is not None:
            await self._refresh(path)

    async def read_buffer(self, path: str) -> buffers.BufferText:
        if not self.editor:
            raise MagentError("No Emacs is attached, so use source=disk.", "no_editor")
        return await self.editor.ask(buffers.ReadBuffer(self.remote + path))

    async def save_buffer(self, path: str) -> None:
        assert self.editor
        await self.editor.ask(buffers.SaveBuffer(self.remote + path), _SAVE_SECONDS)

    async def refresh_buffers(self) -> None:
        await self._refresh(self.root)

    def _on_this_host(self, path: str) -> str:
        """`path` without our TRAMP prefix. Emacs must never be handed a name on another host."""
        if "\0" in path:
            raise MagentError("A path cannot hold a NUL character.", "invalid_arguments")
        if tramp_prefix(bare := path.removeprefix(self.remote)):
            raise MagentError(f"{path} is not on the project's host.", "invalid_arguments")
        return bare

    async def _refresh(self, path: str) -> None:
        if self.editor:
            with contextlib.suppress(EditorError):  # a buffer is also reloaded before each change
                await self.editor.ask(buffers.RefreshBuffers(self.remote + path), _REFRESH_SECONDS)

    async def check_buffers(self, path: str) -> bool:
        state = buffers.BufferState()
        if self.editor:
            with contextlib.suppress(ClientGone):  # like any other Emacs, it is seen by its lock
                state = await self.editor.ask(buffers.GetBufferState(self.remote + path))
        if state.modified:
            raise UnsavedBuffer(path)
        if (owner := await self._lock_owner(path)) and not await self._remove_stale_lock(path):
            refuse_if_locked(path, owner)
        return state.visiting

    async def _remove_stale_lock(self, path: str) -> bool:
        with contextlib.suppress(EditorError):
            request = buffers.RemoveStaleLock(self.remote + path)
            return bool(self.editor and await self.editor.ask(request))
        return False

    async def _change_buffer(self, path: str, data: bytes, replaces: bytes | None) -> str | None:
        assert self.editor
        request = buffers.ChangeBuffer(self.remote + path, await find_splice(replaces, data))
        try:
            return await self.editor.ask(request, _SAVE_SECONDS)
        except EditorError as error:
            if error.code == "buffer_conflict":
                raise UnsavedBuffer(path) from None
            raise uncertain(error, path) from None


def uncertain(error: EditorError, path: str) -> EditorError:
    """Without an answer from Emacs, nobody knows whether it made the change."""
    if error.code not in ("editor_busy", "editor_gone"):
        return error
    return EditorError(f"{error} {path} may or may not have changed: read it again.", error.code)
