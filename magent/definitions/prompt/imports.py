"""Follows the `@path` imports of an instruction file, as far as the read rules allow."""

import os
from collections.abc import Callable, Iterator

from msgspec import Struct

from magent.config.errors import MagentError
from magent.content.imports import MAX_HOPS, imported_paths
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.folders import Problem, read_definition, reason
from magent.definitions.files.frontmatter import decode
from magent.permissions.guards.places import is_within

_MAX_FILES = 100


class Imported(Struct, frozen=True):
    path: str
    text: str
    importer: str


class Importer:
    """Paths are this host's. No file is given twice, so a circle of imports ends."""

    def __init__(
        self,
        folders: tuple[str, ...],
        bounds: str,
        may_show: Callable[[str], bool],
        problems: list[Problem],
    ) -> None:
        """An import must lie in one of the real `folders`, which `bounds` puts into words."""
        self._folders, self._bounds = folders, bounds
        self._may_show, self._problems = may_show, problems
        self._seen: set[str] = set()

    def follow(self, path: str, text: str, hops: int = MAX_HOPS) -> Iterator[Imported]:
        """What `text`, the contents of `path`, imports. An `@word` that names no file is prose."""
        if not hops or not (written := imported_paths(text)):
            return
        self._seen.add(os.path.realpath(path))
        for target in filter(None, (_find(name, path) for name in written)):
            if target in self._seen:
                continue
            self._seen.add(target)
            try:
                imported = self._read(target)
            except (MagentError, OSError) as error:
                self._problems.append(Problem(target, f"{path} imports it, but {reason(error)}"))
                continue
            yield Imported(target, imported, path)
            yield from self.follow(target, imported, hops - 1)

    def _read(self, target: str) -> str:
        if len(self._seen) > _MAX_FILES:
            raise DefinitionError(f"at most {_MAX_FILES} files are imported")
        if not any(is_within(target, folder) for folder in self._folders):
            raise DefinitionError(f"it is outside {self._bounds}")
        if not self._may_show(target):
            raise DefinitionError("the permission rules withhold it")
        return decode(read_definition(target)).strip()


def _find(name: str, importer: str) -> str | None:
    """Beside the importing file or, if that is a link, beside its target."""
    for beside in (importer, os.path.realpath(importer)):
        path = os.path.join(os.path.dirname(beside), os.path.expanduser(name))
        if os.path.isfile(path):
            return os.path.realpath(path)
    return None
