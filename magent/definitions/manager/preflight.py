"""Picks one skill out of a source, and checks all of it before anything is written."""

import hashlib
import posixpath
import re
from collections.abc import Mapping

from msgspec import Struct

from magent.config.errors import MagentError
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.folders import MAX_FILE, Problem
from magent.definitions.manager.trees import Tree, TreeEntry
from magent.definitions.skills.skill import Skill, read_skill

MAX_FILES = 500
MAX_BYTES = 10 * 2**20
PROVENANCE = ".magent-install.json"
_MAX_SKILLS = 2_000
_CODE = (".el", ".elc", ".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb")


class SeveralSkills(MagentError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(f"Choose one of these with --skill: {', '.join(names)}.", "ambiguous")
        self.names = names


class Package(Struct, frozen=True):
    """A skill that passed, held in memory: what was shown is what gets installed."""

    skill: Skill
    folder: str  # inside the source
    files: dict[str, bytes]
    executables: frozenset[str]

    @property
    def code(self) -> list[str]:
        return [
            path
            for path in sorted(self.files)
            if path in self.executables or path.startswith("scripts/") or path.endswith(_CODE)
        ]


def digest_of(files: Mapping[str, bytes]) -> str:
    listing = sorted((path, hashlib.sha256(data).hexdigest()) for path, data in files.items())
    return hashlib.sha256(ascii(listing).encode()).hexdigest()


def preflight(tree: Tree, under: str, wanted: str | None, source_name: str) -> Package:
    folder, skill = _choose(_skills_in(tree, under, wanted, source_name), wanted)
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", skill.name):
        raise _refusal(skill, "its name must be lower-case letters and digits, joined by hyphens")
    entries = _below(tree, folder)
    entries.pop(PROVENANCE, None)
    if len(entries) > MAX_FILES or sum(entry.size for entry in entries.values()) > MAX_BYTES:
        raise _refusal(skill, f"it has more than {MAX_FILES} files or {MAX_BYTES // 2**20} MB")
    files = {}
    for path, entry in entries.items():
        if not entry.read or not path.isprintable():
            raise _refusal(skill, f"{path!a} is a link or a special file, or has a garbled name")
        files[path] = entry.read()
    return Package(skill, folder, files, frozenset(p for p in files if entries[p].executable))


def _below(tree: Tree, folder: str) -> dict[str, TreeEntry]:
    prefix = posixpath.join(folder, "")
    return {p.removeprefix(prefix): e for p, e in tree.entries.items() if p.startswith(prefix)}


def _skills_in(
    tree: Tree, under: str, wanted: str | None, source_name: str
) -> dict[str, Skill | Problem]:
    """By folder, the plainest first: repositories often mirror a skill into dot folders."""
    paths = [path for path in _below(tree, under) if posixpath.basename(path) == "SKILL.md"]
    if "SKILL.md" in paths and not wanted:
        paths = ["SKILL.md"]
    if len(paths) > _MAX_SKILLS:
        raise MagentError(f"The source has {len(paths):,} skills. Name one's folder.", "refused")

    def read(path: str) -> Skill | Problem:
        entry = tree.entries[path]
        if not entry.read or entry.size > MAX_FILE:
            return Problem(path, f"it is a link or a special file, or over {MAX_FILE // 2**20} MB")
        try:
            return read_skill(f"{source_name}/{path}", entry.read())
        except DefinitionError as error:
            return Problem(path, str(error))

    paths.sort(key=lambda path: (path.startswith("."), path.count("/"), path))
    whole_paths = (posixpath.join(under, path) for path in paths)
    return {posixpath.dirname(path): read(path) for path in whole_paths}


def _choose(found: dict[str, Skill | Problem], wanted: str | None) -> tuple[str, Skill]:
    skills = {folder: skill for folder, skill in found.items() if isinstance(skill, Skill)}
    names = sorted({skill.name for skill in skills.values()})
    if not wanted and len(names) > 1:
        raise SeveralSkills(names)
    for folder, skill in skills.items():
        if wanted in (None, skill.name):
            return folder, skill
    for folder, each in found.items():
        if wanted in (None, posixpath.basename(folder)):
            if isinstance(each, Problem):
                raise MagentError(f"Cannot install {each}.", "refused")
            return folder, each
    others = f" It has: {', '.join(names)}." if names else ""
    raise MagentError(f"The source has no {wanted or 'SKILL.md'}.{others}", "not_found")


def _refusal(skill: Skill, why: str) -> MagentError:
    return MagentError(f"Cannot install {skill.name}: {why}. Nothing was installed.", "refused")
