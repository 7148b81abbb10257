"""Project trust: the user approves the exact contents of a project's `.magent/` files."""

import hashlib
import os
from collections.abc import Iterator, Mapping

from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.content.text import unambiguous
from magent.permissions import audit, storage
from magent.permissions.guards.places import is_within
from magent.workspace.mirror.root import definitions_root

# Plans and skills grant nothing, so they are not here.
COVERED = ("config.toml", "agent", "capabilities", "actions", "hooks")
MAX_ENTRIES, MAX_BYTES = 500, 4 * 2**20


class ProjectFiles(Struct, frozen=True):
    """The files that need trust, read once, by their path below `.magent/`."""

    files: Mapping[str, bytes]
    digest: str = ""
    is_trusted: bool = False
    problem: str | None = None  # why the files cannot be used at all

    def review(self) -> str:
        """All that the user would be trusting. Empty if there is nothing."""
        if self.problem:
            raise MagentError(self.problem, "invalid")
        texts = {name: data.decode(errors="replace") for name, data in self.files.items()}
        whole = "\n".join(f"==> .magent/{name} <==\n{text}" for name, text in texts.items())
        return unambiguous(whole.replace("\r\n", "\n"))


def project_files(scope: Scope, paths: Paths) -> ProjectFiles:
    root = definitions_root(scope, paths)
    if not root or not os.path.isdir(f"{root}/.magent"):
        return ProjectFiles({})
    try:
        files = _read(os.path.realpath(root))
    except (OSError, MagentError) as error:
        return ProjectFiles({}, problem=f"Magent ignores {scope.directory}/.magent: {error}")
    if not files:
        return ProjectFiles({})
    digest = _digest(files)
    return ProjectFiles(
        files, digest, storage.load(paths, scope.directory, "trust") == digest.encode()
    )


def trusted_files(scope: Scope, paths: Paths) -> Mapping[str, bytes] | None:
    """The approved contents, or None. Use these bytes: the disk may have changed since."""
    found = project_files(scope, paths)
    return found.files if found.is_trusted else None


def trust(scope: Scope, paths: Paths, digest: str, settings: Settings) -> None:
    """Approve the files that the user was shown, which `digest` stands for."""
    if not digest or digest != project_files(scope, paths).digest:
        raise MagentError("The files changed after they were shown. Review them again.", "stale")
    storage.store(paths, scope.directory, "trust", digest.encode())
    audit.write(paths, settings, scope, "project-trusted", args_preview={"digest": digest})


def forget(scope: Scope, paths: Paths, settings: Settings) -> None:
    storage.store(paths, scope.directory, "trust", None)
    audit.write(paths, settings, scope, "project-forgotten")


def _read(root: str) -> dict[str, bytes]:
    files, room = {}, MAX_BYTES
    entries = (entry for name in COVERED for entry in _walk(root, name))
    for count, name in enumerate(entries, 1):
        if os.path.isfile(path := f"{root}/.magent/{name}"):
            with open(path, "rb") as file:
                files[name] = file.read(room + 1)
            room -= len(files[name])
        if count > MAX_ENTRIES or room < 0:
            raise MagentError(f"it holds over {MAX_ENTRIES} files or {MAX_BYTES >> 20} MB.")
    return files


def _walk(root: str, name: str) -> Iterator[str]:
    """`name` and all below it, but for editors' leavings and links that leave the project."""
    path = f"{root}/.magent/{name}"
    if os.path.exists(path) and is_within(os.path.realpath(path), root):
        yield name
        for child in sorted(os.listdir(path)) if os.path.isdir(path) else ():
            if not child.startswith((".", "#")) and not child.endswith("~"):
                yield from _walk(root, f"{name}/{child}")


def _digest(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, data in files.items():
        digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(data).digest())
    return digest.hexdigest()
