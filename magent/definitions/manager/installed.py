"""A skill folder of the user's own: the manager changes no other kind. Every method blocks."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from magent.config.errors import MagentError
from magent.definitions.manager.preflight import PROVENANCE, Package, digest_of
from magent.definitions.manager.trees import folder_tree

_STAGED, _REPLACED, _DELETED = ".staged", ".replaced", ".deleted"  # the loader skips dot folders


class Provenance(Struct, frozen=True, rename="kebab", kw_only=True):
    schema: int = 1
    name: str
    source: str
    source_kind: str
    source_id: str
    repository: str | None = None
    ref: str | None = None
    commit: str | None = None
    subdirectory: str = ""
    installed_at: str
    digest: str


class Installed(Struct, frozen=True):
    name: str
    path: str
    source: str | None  # None if the manager did not install it


def keep_out_of_shared_skills(folder: str | Path) -> None:
    shared = Path(os.path.realpath(Path.home() / ".agents/skills"))
    if Path(os.path.realpath(folder)).is_relative_to(shared):
        raise MagentError(
            f"{folder} is in ~/.agents/skills, which the skill manager leaves to other tools. "
            "To use those skills, add that folder to skill_directories.",
            "refused",
        )


class InstalledSkills:
    def __init__(self, root: Path) -> None:
        self.root = root
        keep_out_of_shared_skills(self.root)

    def installed(self) -> list[Installed]:
        places = sorted(self.root.iterdir()) if self.root.is_dir() else []
        return [
            Installed(place.name, str(place), r.source_id if (r := _provenance(place)) else None)
            for place in places
            if place.name.isprintable() and not place.name.startswith(".")
            if place.is_symlink() or (place / "SKILL.md").exists()
        ]

    def would_replace(self, new: Provenance) -> bool:
        """Raises unless what is there came from the same source, and is as it was installed."""
        if not os.path.lexists(place := self.root / new.name):
            return False
        cure = f"To replace it, run `magent skills delete {new.name}` first."
        if not (old := _provenance(place)) or old.source_id != new.source_id:
            origin = f"from {old.source_id}" if old else "and the skill manager did not install it"
            raise MagentError(f"{place} is already there, {origin}. {cure}", "conflict")
        if _digest_on_disk(place) != old.digest:
            raise MagentError(f"{place} was changed after it was installed. {cure}", "conflict")
        return True

    def install(self, package: Package, provenance: Provenance) -> None:
        record = msgspec.json.format(msgspec.json.encode(provenance)) + b"\n"
        with self._changing():
            replaces = self.would_replace(provenance)
            for path, data in (package.files | {PROVENANCE: record}).items():
                target = self.root / _STAGED / path
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as file:
                    file.write(data)
                target.chmod(0o755 if path in package.executables else 0o644)
            if replaces:
                (self.root / _REPLACED).mkdir()
                (self.root / provenance.name).rename(self.root / _REPLACED / provenance.name)
            (self.root / _STAGED).rename(self.root / provenance.name)

    def delete(self, skill: Installed) -> None:
        place = Path(skill.path)
        with self._changing():
            if place.is_symlink():
                place.unlink()
            else:
                place.rename(self.root / _DELETED)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        self.root.mkdir(parents=True, exist_ok=True)
        lock = os.open(self.root, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._tidy()  # after a process that was killed midway
            try:
                yield
            finally:
                self._tidy()
        finally:
            os.close(lock)

    def _tidy(self) -> None:
        """Put back a skill whose successor never arrived, and remove the work folders."""
        for old in (self.root / _REPLACED).glob("*"):
            if not os.path.lexists(self.root / old.name):
                old.rename(self.root / old.name)
        for name in (_STAGED, _REPLACED, _DELETED):
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(self.root / name)


def _provenance(place: Path) -> Provenance | None:
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        if not place.is_symlink():
            return msgspec.json.decode((place / PROVENANCE).read_bytes(), type=Provenance)
    return None


def _digest_on_disk(place: Path) -> str:
    entries = folder_tree(str(place)).entries.items()
    return digest_of({p: e.read() if e.read else b"" for p, e in entries if p != PROVENANCE})
