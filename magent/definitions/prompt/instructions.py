"""A project's AGENTS.md files, from its root down to the files in view."""

import os
from collections.abc import Iterable

from magent.config.errors import MagentError
from magent.content.text import valid_unicode
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.folders import Problem, read_definition, reason
from magent.definitions.files.frontmatter import decode
from magent.definitions.files.org import load_prompt
from magent.ledger.views import history_view
from magent.permissions.guards.places import is_within
from magent.tools.kit.context import TurnContext
from magent.workspace.mirror.copying import copy_instructions
from magent.workspace.mirror.root import definitions_root

_OPENING = "<project-instructions "
_CUT = "\n[Cut at project_instructions_max_bytes. Read the file for the rest.]"


class Instructions:
    """What one turn has looked at. Paths are the project host's."""

    def __init__(self, context: TurnContext) -> None:
        scope, settings = context.thread.header.scope, context.settings
        self.problems: list[Problem] = []
        self._context, self._root, self._is_remote = context, context.workspace.root, scope.remote
        self._names = settings.project_instruction_file_names
        self._room = settings.project_instructions_max_bytes
        self._local_root = definitions_root(scope, context.paths) if self._room else None
        self._visited: set[str] = set()

    async def at_start(self) -> dict[str, str]:
        """Text for the system message by path: the root's."""
        texts = {}
        for path, text in await self._discover([""]):
            texts[path] = _render(path, text, self._room)
            self._room = max(0, self._room - len(text.encode()))
        return texts

    async def newly_in_view(self, folders: Iterable[str]) -> dict[str, str]:
        """Text for notes by path: those on the way to `folders` that this turn has not met yet."""
        if not (found := await self._discover(folders)):
            return {}
        notes = history_view(self._context.thread, self._context.turn).latest_notes()
        given = {key: note.text for key, note in notes.items() if note.text.startswith(_OPENING)}
        for path, text in found:
            whole = _render(path, text, len(text.encode()))
            if path not in given or not whole.startswith(given[path].partition(_CUT)[0]):
                room = self._room - sum(len(v.encode()) for k, v in given.items() if k != path)
                given[path] = _render(path, text, max(0, room))
        return {path: given[path] for path, _ in found}

    async def _discover(self, targets: Iterable[str]) -> list[tuple[str, str]]:
        found = []
        for target in targets if self._local_root else ():
            for folder in _on_the_way(self._root, target):
                if folder not in self._visited:
                    self._visited.add(folder)
                    if folder and self._is_remote:
                        await self._mirror(folder)
                    if file := self._first_in(folder):
                        found.append(file)
        return found

    async def _mirror(self, folder: str) -> None:
        workspace, mirror = self._context.workspace, self._local_root
        assert mirror
        path = os.path.join(self._root, folder)  # what a search names may be a single file
        try:
            if (mirror / folder).is_dir() or await workspace.kind(path) == "folder":
                await copy_instructions(workspace, self._names, mirror, folder)
        except (MagentError, OSError) as error:
            self.problems.append(Problem(f"the instructions in {path}", reason(error)))

    def _first_in(self, folder: str) -> tuple[str, str] | None:
        for name in self._names:
            relative = f"{folder}/{name}" if folder else name
            if os.access(f"{self._local_root}/{relative}", os.F_OK):
                path = os.path.join(self._root, relative)
                try:
                    if text := self._read(relative):
                        return path, text
                except (MagentError, OSError) as error:
                    self.problems.append(Problem(path, reason(error)))
        return None

    def _read(self, relative: str) -> str:
        root = str(self._local_root)
        data = read_definition(local := f"{root}/{relative}", inside=root)
        if os.path.islink(local):
            target = os.path.join(self._root, os.path.relpath(os.path.realpath(local), root))
            if not self._context.authority.may_show(target):
                raise DefinitionError("it is a link to a file that the permission rules withhold")
        return decode(data).strip()


def _on_the_way(root: str, target: str) -> list[str]:
    """Each folder from the root to `target`, relative to the root."""
    target = os.path.normpath(os.path.join(root, valid_unicode(target)))
    if not is_within(target, root) or "\0" in target:
        return []
    parts = target[len(root) :].strip("/").split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]


def _render(path: str, text: str, room: int) -> str:
    if len(data := text.encode()) > room:
        text = data[:room].decode(errors="ignore") + _CUT
    return load_prompt("instructions", path=valid_unicode(path), text=text)
