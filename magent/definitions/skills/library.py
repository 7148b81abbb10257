"""The skills and capabilities of one scope. Of two with one name, the later folder's wins."""

import functools
import os
from pathlib import Path

from magent.config import other_agents
from magent.config.errors import MagentError
from magent.config.paths import Paths, bundled
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.definitions.files.folders import Found, folder
from magent.definitions.skills.capabilities import Capability, read_capability
from magent.definitions.skills.skill import Skill, read_skill
from magent.editor.origin import Origin
from magent.permissions.guards.places import is_within
from magent.permissions.trust import trusted_files
from magent.workspace.mirror.root import definitions_root

_OWN_FOLDERS = (".agents/skills", ".magent/skills")


class Library:
    """It never changes: when a file does, `open_library` returns another."""

    def __init__(
        self,
        root: str | None,
        skills: tuple[Found[Skill], ...],
        capabilities: tuple[Found[Capability], ...],
        untrusted: tuple[str, ...],
    ) -> None:
        self.root = root  # where the project's definitions are on this host
        self.untrusted = untrusted
        self.skills = {
            skill.name: skill
            for found in skills
            for skill in found.items
            if root or not skill.requires_project
        }
        embedded = [skill.capability for skill in self.skills.values() if skill.capability]
        apart = [each for found in capabilities for each in found.items]
        self.capabilities = {c.name: c for c in embedded + apart if c.path not in untrusted}
        self.problems = tuple(each for found in skills + capabilities for each in found.problems)
        self.tools = frozenset(tool for skill in self.skills.values() for tool in skill.tools)
        self.changed_at = max(found.changed_at for found in skills)

    def skill(self, name: str) -> Skill:
        if skill := self.skills.get(name):
            return skill
        for problem in self.problems:
            if os.path.basename(os.path.dirname(problem.path)) == name:
                raise MagentError(f"Cannot use the skill {name!r}. {problem}.", "unknown_skill")
        raise MagentError(f"There is no skill {name!r} here. /skills lists them.", "unknown_skill")

    def capability(self, name: str) -> Capability:
        if name not in self.capabilities:
            raise MagentError(f"There is no capability {name!r} here.", "invalid")
        return self.capabilities[name]

    def commands(self) -> dict[str, str]:
        """`$name` and a description, for each skill that the user can call."""
        skills = sorted(self.skills.items())
        return {f"${name}": skill.description for name, skill in skills if skill.for_user}

    def layer(self, path: str) -> str:
        if is_within(path, _bundled_folder()):
            return "bundled"
        own = (*other_agents.IN_PROJECT["skills"], *_OWN_FOLDERS, ".magent/capabilities")
        in_project = any(is_within(path, f"{self.root}/{each}") for each in own)
        return "project" if in_project else "user"

    def place(self, skill: Skill, root: str) -> str:
        """The skill's folder as a tool names it, in a project whose own host calls it `root`."""
        if self.root and self.layer(skill.path) == "project":
            return root + skill.folder.removeprefix(self.root)
        return skill.folder

    def holds(self, path: str) -> bool:
        """Whether the resolved local `path` belongs to a skill that is not the project's."""
        return any(is_within(path, place) for place in self._places)

    @functools.cached_property
    def _places(self) -> set[str]:
        # A project's skill is left out: its links must not open a way out of the project.
        skills = [each for each in self.skills.values() if self.layer(each.path) != "project"]
        return {os.path.realpath(place) for each in skills for place in (each.folder, each.path)}


def open_library(
    scope: Scope, paths: Paths, settings: Settings, origin: Origin, quick: bool = False
) -> Library:
    """The library as it is on disk now. See `Folder.look` for `quick`."""
    personal = [
        *reversed(other_agents.personal("skills", settings.use_other_agents_files)),
        *user_folders("skills", settings.skill_directories, paths, origin),
    ]
    skills = [bundled_skills()]
    skills += [folder(each, "SKILL.md", read_skill, None).look(quick) for each in personal]
    capabilities = [
        folder(each, "CAPABILITY.md", read_capability, None).look()
        for each in user_folders("capabilities", settings.capability_directories, paths, origin)
    ]
    untrusted: tuple[str, ...] = ()
    if root := str(definitions_root(scope, paths) or ""):
        theirs = other_agents.in_project("skills", root, settings.use_other_agents_files)
        for each in (*reversed(theirs), *(f"{root}/{name}" for name in _OWN_FOLDERS)):
            skills.append(folder(each, "SKILL.md", read_skill, root).look(quick))
        own = folder(f"{root}/.magent/capabilities", "CAPABILITY.md", read_capability, root).look()
        capabilities.append(own)
        trusted = (trusted_files(scope, paths) if own.items else None) or {}
        untrusted = tuple(
            each.path
            for each in own.items
            if trusted.get(each.path.removeprefix(f"{root}/.magent/")) != each.source
        )
    return _library(root or None, tuple(skills), tuple(capabilities), untrusted)


_library = functools.lru_cache(64)(Library)


def user_folders(kind: str, named: tuple[str, ...], paths: Paths, origin: Origin) -> list[str]:
    return _user_folders(kind, named, paths.config, origin.emacs_directory)


@functools.lru_cache(64)
def _user_folders(kind: str, named: tuple[str, ...], config: Path, emacs: str | None) -> list[str]:
    in_emacs = [f"{emacs}/magent/{kind}"] if emacs else []
    return [
        os.path.normpath(os.path.join(config, os.path.expanduser(each)))
        for each in (*in_emacs, kind, *named)
    ]


@functools.cache
def _bundled_folder() -> str:
    return str(bundled("skills"))


@functools.cache
def bundled_skills() -> Found[Skill]:
    return folder(_bundled_folder(), "SKILL.md", read_skill, None).look()
