"""A project's AGENTS.md files, from its root down to the files in view."""

import os
from collections.abc import Iterable

from magent.config.errors import MagentError
from magent.content.blocks import Context
from magent.content.messages import UserMessage
from magent.content.text import valid_unicode
from magent.definitions.folders import Problem, read_definition, reason
from magent.definitions.frontmatter import DefinitionError, decode
from magent.definitions.org import load_prompt
from magent.ledger.views import provider_view
from magent.permissions.guards import is_within
from magent.tools.context import TurnContext
from magent.workspace.mirror import definitions_root

_OPENING = "<project-instructions "
_CUT = "\n[Cut at project_instructions_max_bytes. Read the file for the rest.]"


class Instructions:
    """What one turn has looked at. Paths are the project host's."""

    def __init__(self, context: TurnContext) -> None:
        self.problems: list[Problem] = []
        self._context = context
        self._scope = context.thread.header.scope
        self._root = context.workspace.root
        self._room = context.settings.project_instructions_max_bytes
        self.enabled = self._scope.is_project and self._room > 0
        self._visited: set[str] = set()

    async def at_start(self, folders: Iterable[str]) -> dict[str, str]:
        """Text for the system message by path: the root's, and those on the way to `folders`."""
        texts = {}
        for path, text in await self._discover((self._root, *folders)):
            texts[path] = _render(path, text, self._room)
            self._room = max(0, self._room - len(text.encode()))
        return texts

    async def newly_in_view(self, folders: Iterable[str]) -> list[str]:
        """Those on the way to `folders` that the model has not been given yet."""
        if not (found := await self._discover(folders)):
            return []
        # History is the record, so what compaction or an undo took away is given again.
        given = [
            block.text
            for message in provider_view(self._context.thread, self._context.turn)
            if isinstance(message, UserMessage)
            for block in message.blocks
            if isinstance(block, Context) and block.text.startswith(_OPENING)
        ]
        known = len(given)
        for path, text in found:
            if not any(_is_rendering(each, path, text) for each in given):
                room = self._room - sum(len(each.encode()) for each in given)
                given.append(_render(path, text, max(0, room)))
        return given[known:]

    async def _discover(self, folders: Iterable[str]) -> list[tuple[str, str]]:
        found = []
        for target in folders if self.enabled else ():
            for folder in _from_root(self._root, target):
                if folder not in self._visited:
                    self._visited.add(folder)
                    if file := await self._first_in(folder):
                        found.append(file)
        return found

    async def _first_in(self, folder: str) -> tuple[str, str] | None:
        for name in self._context.settings.project_instruction_file_names:
            path = os.path.join(folder, name)
            try:
                if text := decode(await self._read(path, folder)).strip():
                    return path, text
            except (FileNotFoundError, NotADirectoryError):
                continue
            except (MagentError, OSError) as error:
                self.problems.append(Problem(path, reason(error)))
        return None

    async def _read(self, path: str, folder: str) -> bytes:
        context, remote = self._context, self._scope.remote
        if remote and folder == self._root:
            mirror = definitions_root(self._scope, context.paths)
            return read_definition(f"{mirror}/{os.path.relpath(path, folder)}")
        if not remote and not os.access(path, os.F_OK):
            return b""
        target = await context.workspace.resolve(path)
        if not is_within(target, self._root):
            raise DefinitionError("it is a link that leaves the project; copy the file in")
        if target != path and not context.authority.may_show(target):
            raise DefinitionError("it is a link to a file that the permission rules withhold")
        return (await context.workspace.read(target) or b"") if remote else read_definition(target)


def _from_root(root: str, folder: str) -> list[str]:
    folder = os.path.normpath(os.path.join(root, folder))
    if not is_within(folder, root) or "\0" in folder:
        return []
    folders = [root]
    for part in filter(None, folder[len(root) :].split("/")):
        folders.append(os.path.join(folders[-1], part))
    return folders


def _render(path: str, text: str, room: int) -> str:
    if len(data := text.encode()) > room:
        text = data[:room].decode(errors="ignore") + _CUT
    return load_prompt("instructions", path=valid_unicode(path), text=text)


def _is_rendering(given: str, path: str, text: str) -> bool:
    whole = _render(path, text, len(text.encode()))
    return whole.startswith(given.partition(_CUT)[0])
