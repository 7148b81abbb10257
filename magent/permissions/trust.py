"""Project trust: the user approves the exact contents of a project's files.

Rules, hooks, Actions and the rest of `COVERED` work together, so a change to one ends the trust in
all. A command, another agent's agent and `.mcp.json` each stand alone, and are trusted one by one.
"""

import contextlib
import functools
import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from magent.config import other_agents
from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.content.text import printable, unambiguous, valid_unicode
from magent.permissions import audit, storage
from magent.permissions.guards.places import is_within
from magent.workspace.mirror.root import definitions_root

# Plans and skills grant nothing, so they are not here.
COVERED = ("config.toml", "agent", "capabilities", "actions", "hooks")
MAX_ENTRIES, MAX_BYTES = 500, 4 * 2**20
OWN_COMMANDS = ".magent/commands"

_MAX_SINGLE_ENTRIES, _MAX_SINGLE_BYTES = 5_000, 16 * 2**20
_DIGEST, _HASHES = "trust", "trusted-files"  # what is stored: of `COVERED`, and of every file
_CHANGES_NAMED = 3


class ProjectFiles(Struct, frozen=True):
    """The files that need trust, read once."""

    files: Mapping[str, bytes]  # those of `COVERED`, by their path below `.magent/`
    digest: str = ""
    is_trusted: bool = False
    problem: str | None = None  # why the files cannot be used at all
    singles: Mapping[str, bytes] = {}  # those that stand alone, by their path below the root

    def by_path(self) -> dict[str, bytes]:
        return {f".magent/{name}": data for name, data in self.files.items()} | dict(self.singles)

    def review(self) -> str:
        """All that the user would be trusting. Empty if there is nothing."""
        if self.problem:
            raise MagentError(self.problem, "invalid")
        texts = {name: data.decode(errors="replace") for name, data in self.by_path().items()}
        whole = "\n".join(f"==> {name} <==\n{text}" for name, text in texts.items())
        return unambiguous(whole.replace("\r\n", "\n"))


class Approved(Struct, frozen=True):
    """What a project's files held when the user last trusted them."""

    root: str
    hashes: Mapping[str, str]

    def covers(self, path: str, data: bytes) -> bool:
        """Whether `data` was approved as the contents of `path`, which is below `root`."""
        name = valid_unicode(path.removeprefix(f"{self.root}/"))
        return name in self.hashes and self.hashes[name] == _hash(data)


def covered_files(scope: Scope, paths: Paths) -> ProjectFiles:
    """Only the files of `COVERED`."""
    root = definitions_root(scope, paths)
    if not root or not os.path.isdir(f"{root}/.magent"):
        return ProjectFiles({})
    try:
        files = _read_covered(os.path.realpath(root))
    except (OSError, MagentError) as error:
        return ProjectFiles({}, problem=f"Magent ignores {scope.directory}/.magent: {error}")
    if not files:
        return ProjectFiles({})
    digest = _digest(files)
    return ProjectFiles(
        files, digest, storage.load(paths, scope.directory, _DIGEST) == digest.encode()
    )


def project_files(scope: Scope, paths: Paths) -> ProjectFiles:
    """All that the user is asked to trust."""
    found, known = covered_files(scope, paths), approved(scope, paths)
    if found.problem or not known.root or not (singles := _read_singles(known.root, paths)):
        return found
    is_trusted = (found.is_trusted or not found.files) and all(
        itertools.starmap(known.covers, singles.items())
    )
    found = replace(found, singles=singles, is_trusted=is_trusted)
    return replace(found, digest=_digest(found.by_path()))


def trusted_files(scope: Scope, paths: Paths) -> Mapping[str, bytes] | None:
    """The approved contents of `COVERED`, or None. Use these bytes: the disk may have changed."""
    found = covered_files(scope, paths)
    return found.files if found.is_trusted else None


def approved(scope: Scope, paths: Paths) -> Approved:
    stored = storage.load(paths, scope.directory, _HASHES)
    return Approved(str(definitions_root(scope, paths) or ""), _decoded(stored or b"{}"))


def why_it_ended(scope: Scope, paths: Paths) -> str:
    """What to tell the user if a change has ended the trust in `COVERED`. Otherwise empty."""
    if not (before := storage.load(paths, scope.directory, _DIGEST)):
        return ""
    found, known = covered_files(scope, paths), approved(scope, paths)
    if not found.files or found.digest.encode() == before:
        return ""
    now = _hashes(found.by_path())
    then = {n: h for n, h in known.hashes.items() if n.startswith(".magent/")}
    names = (name for name in now | then if not is_within(name, OWN_COMMANDS))
    # 0.1.0 kept only the digest, so then no file can be named.
    changed = sorted(name for name in names if then and now.get(name) != then.get(name))
    what = ", ".join(changed[:_CHANGES_NAMED]) or "A file in .magent"
    more = f" and {len(changed) - _CHANGES_NAMED} more" if changed[_CHANGES_NAMED:] else ""
    return printable(
        f"{what}{more} changed after you trusted this project, so its Actions, hooks and agents "
        f"are off, and its rules only tighten. Review the files ({found.digest[:8]}) with `/trust` "
        "or `magent trust`."
    )


def trust(scope: Scope, paths: Paths, digest: str, settings: Settings) -> None:
    """Approve the files that the user was shown, which `digest` stands for."""
    found = project_files(scope, paths)
    if not digest or digest != found.digest:
        raise MagentError("The files changed after they were shown. Review them again.", "stale")
    covered = _digest(found.files).encode() if found.files else None
    storage.store(paths, scope.directory, _DIGEST, covered)
    storage.store(paths, scope.directory, _HASHES, msgspec.json.encode(_hashes(found.by_path())))
    audit.write(paths, settings, scope, "project-trusted", args_preview={"digest": digest})


def forget(scope: Scope, paths: Paths, settings: Settings) -> None:
    for name in (_DIGEST, _HASHES):
        storage.store(paths, scope.directory, name, None)
    audit.write(paths, settings, scope, "project-forgotten")


def _read_covered(root: str) -> dict[str, bytes]:
    entries = _read(root, (f".magent/{name}" for name in COVERED), MAX_ENTRIES, MAX_BYTES)
    return {name.removeprefix(".magent/"): data for name, data in entries}


def _read_singles(root: str, paths: Paths) -> dict[str, bytes]:
    """What cannot be read, or lies past the bounds, is not shown and so stays untrusted."""
    places, singles = [OWN_COMMANDS], {}
    if other_agents.are_used(paths):
        theirs = other_agents.IN_PROJECT
        places = [other_agents.MCP_FILE, *theirs["agents"], OWN_COMMANDS, *theirs["commands"]]
    for place in places:
        with contextlib.suppress(OSError, MagentError):
            entries = _read(os.path.realpath(root), [place], _MAX_SINGLE_ENTRIES, _MAX_SINGLE_BYTES)
            for name, data in entries:
                if name.endswith(".md") or name == other_agents.MCP_FILE:
                    singles[name] = data
    return singles


def _read(root: str, places: Iterable[str], most: int, size: int) -> Iterator[tuple[str, bytes]]:
    room = size
    entries = (entry for place in places for entry in _walk(root, place))
    for count, name in enumerate(entries, 1):
        data = None
        if os.path.isfile(path := f"{root}/{name}"):
            with open(path, "rb") as file:
                room -= len(data := file.read(room + 1))
        if count > most or room < 0:
            raise MagentError(f"it holds over {most} files or {size >> 20} MB.")
        if data is not None:
            yield name, data


def _walk(root: str, name: str) -> Iterator[str]:
    """`name` and all below it, but for editors' leavings and links that leave the project."""
    path = f"{root}/{name}"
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


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {valid_unicode(name): _hash(data) for name, data in files.items()}


@functools.lru_cache(1024)  # every turn asks about every agent of the project
def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@functools.lru_cache(16)
def _decoded(stored: bytes) -> dict[str, str]:
    try:
        return msgspec.json.decode(stored, type=dict[str, str])
    except msgspec.DecodeError:  # a damaged record approves nothing
        return {}
