"""Which project a session belongs to."""

import os
import re
from pathlib import Path

from msgspec import Struct

from magent.config.errors import MagentError

_ROOT_MARKERS = (".git", ".hg", ".jj", ".projectile", ".magent")
_TRAMP_PREFIX = re.compile(r"/[\w-]+:[^/]*:(?=[/~]|$)")


class Scope(Struct, frozen=True):
    """A project root or, for a global session, just the folder it works in."""

    directory: str
    is_project: bool

    @property
    def root(self) -> str | None:
        return self.directory if self.is_project else None

    @property
    def remote(self) -> str:
        """The TRAMP prefix, such as `/ssh:host:`. Empty for a local folder."""
        return tramp_prefix(self.directory)


def tramp_prefix(path: str) -> str:
    match = _TRAMP_PREFIX.match(path)
    return match[0] if match else ""


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise MagentError("The current folder has been removed. Change to another.") from None


def find_scope(cwd: str, is_project: bool | None = None) -> Scope:
    """The scope of `cwd`. Emacs knows its own projects, and says so with `is_project`."""
    if "\0" in cwd:
        raise MagentError(f"{cwd!r} is not the name of a folder.", "invalid")
    if prefix := tramp_prefix(cwd):  # never probed: the same path may exist on this host
        return Scope(prefix + os.path.normpath(cwd[len(prefix) :] or "~"), is_project is not False)
    folder = Path(os.path.realpath(os.path.expanduser(cwd)))
    if not os.path.isabs(os.path.expanduser(cwd)) or not folder.is_dir():
        raise MagentError(f"{cwd!r} is not the absolute path of a folder.", "invalid")
    if is_project is not None:
        return Scope(str(folder), is_project)
    for candidate in (folder, *folder.parents):
        if candidate == Path.home():  # a dotfiles repository does not make everything a project
            break
        if any(os.path.exists(candidate / marker) for marker in _ROOT_MARKERS):
            return Scope(str(candidate), True)
    return Scope(str(folder), False)
