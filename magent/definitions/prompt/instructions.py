"""The user's instructions, and a project's from its root down to the files in view."""

import os
from collections.abc import Iterable

from msgspec import Struct

from magent.config import other_agents
from magent.config.errors import MagentError
from magent.content.text import valid_unicode
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.folders import Problem, read_definition, reason
from magent.definitions.files.frontmatter import decode
from magent.definitions.files.org import load_prompt
from magent.definitions.prompt.imports import Importer
from magent.definitions.prompt.personal import personal_instructions
from magent.ledger.thread import Thread
from magent.ledger.views import history_view
from magent.permissions.guards.places import is_within
from magent.tools.kit.context import TurnContext
from magent.workspace.mirror.copying import copy_instructions
from magent.workspace.mirror.root import definitions_root

_START_FOLDER = "start_folder"  # a session's note, if it began below the root
_OPENING = "<project-instructions "
_CUT = "\n[Cut at project_instructions_max_bytes. Read the file for the rest.]"


class _File(Struct, frozen=True):
    path: str
    text: str
    importer: str | None = None

    @property
    def size(self) -> int:
        return len(self.text.encode())

    def render(self, room: int) -> str:
        path, text = valid_unicode(self.path), _fitted(self.text, room)
        if not self.importer:
            return load_prompt("instructions", path=path, text=text)
        importer = valid_unicode(self.importer)
        return load_prompt("imported-instructions", path=path, importer=importer, text=text)


class Instructions:
    """What one turn has looked at. Paths are the project host's."""

    def __init__(self, context: TurnContext) -> None:
        scope, settings = context.thread.header.scope, context.settings
        self.problems: list[Problem] = []
        self._context, self._root, self._is_remote = context, context.workspace.root, scope.remote
        self._names = settings.project_instruction_file_names
        self._borrows = settings.use_other_agents_files
        self._room = settings.project_instructions_max_bytes
        self._local_root = definitions_root(scope, context.paths) if self._room else None
        self._visited: set[str] = set()
        self._importer: Importer | None = None

    async def at_start(self) -> dict[str, str]:
        """For the system message, by path: the user's, then those down to the starting folder."""
        texts, start = self._personal(), self._context.thread.note(_START_FOLDER, str)
        for file in await self._discover([start or ""]):
            texts[file.path] = file.render(self._room)
            self._room = max(0, self._room - file.size)
        if start:
            texts[start] = load_prompt("start-folder", folder=start)
        return texts

    def _personal(self) -> dict[str, str]:
        """They have room of their own, so that they never push out the project's."""
        texts, room = {}, self._room
        found = personal_instructions(self._context, self.problems) if room else {}
        for path, text in found.items():
            shown = {"path": valid_unicode(path), "text": _fitted(text, room)}
            texts[path] = load_prompt("personal-instructions", **shown)
            room = max(0, room - len(text.encode()))
        return texts

    async def newly_in_view(self, folders: Iterable[str]) -> dict[str, str]:
        """Text for notes by path: those on the way to `folders` that this turn has not met yet."""
        if not (found := await self._discover(folders)):
            return {}
        notes = history_view(self._context.thread, self._context.turn).latest_notes()
        given = {key: note.text for key, note in notes.items() if note.text.startswith(_OPENING)}
        for file in found:
            path, whole = file.path, file.render(file.size)
            if path not in given or not whole.startswith(given[path].partition(_CUT)[0]):
                room = self._room - sum(len(v.encode()) for k, v in given.items() if k != path)
                given[path] = file.render(max(0, room))
        return {file.path: given[file.path] for file in found}

    async def _discover(self, targets: Iterable[str]) -> list[_File]:
        found = []
        for target in targets if self._local_root else ():
            for folder in _on_the_way(self._root, target):
                if folder not in self._visited:
                    self._visited.add(folder)
                    if folder and self._is_remote:
                        await self._mirror(folder)
                    for file in self._files_in(folder):
                        found += [file, *self._imports(file)]
        return found

    def _files_in(self, folder: str) -> list[_File]:
        """One of each folder. At the root, also those that Claude Code reads there."""
        choices = [self._names]
        if not folder and self._borrows and "CLAUDE.md" in self._names:
            choices += [(name,) for name in other_agents.IN_PROJECT["instructions"]]
        return [file for each in choices if (file := self._first_in(folder, each))]

    def _imports(self, file: _File) -> list[_File]:
        if "@" not in file.text or not self._borrows:
            return []
        local_root, context = os.path.realpath(str(self._local_root)), self._context

        def on_host(path: str) -> str:
            return os.path.join(self._root, os.path.relpath(path, local_root))

        def may_show(path: str) -> bool:
            return context.authority.may_show(on_host(path))

        self._importer = self._importer or Importer(
            (local_root,), "the project", may_show, self.problems
        )
        local = os.path.join(local_root, os.path.relpath(file.path, self._root))
        return [
            _File(on_host(each.path), context.masker.text(each.text), on_host(each.importer))
            for each in self._importer.follow(local, file.text)
        ]

    async def _mirror(self, folder: str) -> None:
        workspace, mirror = self._context.workspace, self._local_root
        assert mirror
        path = os.path.join(self._root, folder)  # what a search names may be a single file
        try:
            if (mirror / folder).is_dir() or await workspace.kind(path) == "folder":
                await copy_instructions(workspace, self._names, mirror, folder)
        except (MagentError, OSError) as error:
            self.problems.append(Problem(f"the instructions in {path}", reason(error)))

    def _first_in(self, folder: str, names: tuple[str, ...]) -> _File | None:
        for name in names:
            relative = f"{folder}/{name}" if folder else name
            if os.access(f"{self._local_root}/{relative}", os.F_OK):
                path = os.path.join(self._root, relative)
                try:
                    if text := self._read(relative):
                        return _File(path, text)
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


def note_start(thread: Thread, cwd: str | None) -> None:
    """Have every turn of a new session know of the subfolder in which it was started."""
    scope = thread.header.scope
    if cwd and not scope.remote:
        folder = os.path.realpath(os.path.expanduser(cwd))
        if folder != scope.directory:
            thread.set_note(_START_FOLDER, valid_unicode(folder), save=False)


def _on_the_way(root: str, target: str) -> list[str]:
    """Each folder from the root to `target`, relative to the root."""
    target = os.path.normpath(os.path.join(root, valid_unicode(target)))
    if not is_within(target, root) or "\0" in target:
        return []
    parts = target[len(root) :].strip("/").split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]


def _fitted(text: str, room: int) -> str:
    data = text.encode()
    return data[:room].decode(errors="ignore") + _CUT if len(data) > room else text
