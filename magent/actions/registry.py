"""The one registry of Actions, by layer and scope."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import get_args

import trio

from magent.actions.action import Action, Exposure, Layer
from magent.actions.packages import installed_actions
from magent.actions.project import load_changes, may_have_files
from magent.config.errors import explain
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.definitions.commands.folders import NamedCommand, find_commands
from magent.editor.protocol import Editor

_RANKS = {layer: rank for rank, layer in enumerate(get_args(Layer))}
_SCAN_DELAY = 0.5  # so that reading package metadata does not compete with a first answer


class Registry:
    """What one client can invoke: Magent's Actions, packages', its Emacs's, and Markdown files."""

    def __init__(
        self,
        built_in: Iterable[Action],
        paths: Paths,
        from_file: Callable[[NamedCommand], Action],
        on_change: Callable[[], None],
    ) -> None:
        self._paths, self._from_file = paths, from_file
        self.project_digests: Mapping[str, str] = {}  # of the files that Emacs loaded, by root
        self._on_change = on_change
        self._built_in = tuple(built_in)
        self._packaged: tuple[Action, ...] | None = None
        self._published: tuple[Action, ...] = ()
        self._enabled_builtins: Collection[str] | None = None

    def publish(
        self,
        actions: Iterable[Action],
        project_digests: Mapping[str, str],
        enabled_builtins: Collection[str] | None,
    ) -> None:
        """Replace all that Emacs registered, in one change."""
        self._published, self.project_digests = tuple(actions), project_digests
        self._enabled_builtins = enabled_builtins
        self._on_change()

    def visible(self, scope: Scope, exposure: Exposure | None = "slash") -> dict[str, Action]:
        """The effective definition of each name. One that lacks `exposure` still hides others."""
        enabled, files = self._enabled_builtins, find_commands(scope, self._paths).found
        untrusted = {f.name: self._from_file(f) for f in files if f.standing == "untrusted"}
        trusted = (self._from_file(f) for f in files if f.standing != "untrusted")
        actions = [
            action
            for action in (*trusted, *self._built_in, *(self._packaged or ()), *self._published)
            if action.root in (None, scope.root)
            and not (action.optional and enabled is not None and action.name not in enabled)
        ]
        actions.sort(key=lambda action: (action.name, _RANKS[action.layer]))
        # A file that the user has not trusted only ever fills a name that is free.
        effective = sorted((untrusted | {action.name: action for action in actions}).items())
        return {name: a for name, a in effective if exposure in (None, *a.exposure)}

    def is_complete(self, scope: Scope) -> bool:
        """Whether `refresh` could not add a name."""
        return self._packaged is not None and not may_have_files(scope)

    async def refresh(self, scope: Scope, editor: Editor | None) -> None:
        """Take in the installed packages' Actions, and the project's as they are now."""
        await self._load_project(scope, editor)
        await self._load_packages()

    async def discover(self, scope: Scope, editor: Editor | None) -> None:
        """`refresh`, in the background of a new session."""
        try:
            await self._load_project(scope, editor)
            if self._packaged is None:
                await trio.sleep(_SCAN_DELAY)
                await self._load_packages()
        except Exception as error:  # the next slash command tries again, and reports it
            explain(error)

    async def _load_project(self, scope: Scope, editor: Editor | None) -> None:
        if editor and scope.root:
            await load_changes(scope, self._paths, editor, self.project_digests.get(scope.root))

    async def _load_packages(self) -> None:
        if self._packaged is None:
            self._packaged = await trio.to_thread.run_sync(
                installed_actions, abandon_on_cancel=True
            )
            if self._packaged:
                self._on_change()
