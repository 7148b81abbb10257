"""Finds, installs and deletes the user's skills. It is for people: no model tool reaches it."""

import contextlib
import datetime
import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import trio
from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.settings import Settings
from magent.content.text import one_line, printable
from magent.definitions.manager.installed import (
    Installed,
    InstalledSkills,
    Provenance,
    keep_out_of_shared_skills,
)
from magent.definitions.manager.preflight import Package, digest_of, preflight
from magent.definitions.manager.remote import download_archive
from magent.definitions.manager.sources import GitHubSource, LocalSource, parse_source
from magent.definitions.manager.trees import archive_tree, folder_tree

T = TypeVar("T")
_CODE_SHOWN = 10


class InstallPlan(Struct, frozen=True):
    package: Package
    provenance: Provenance
    destination: str
    replaces: bool

    def summary(self) -> str:
        """What the user confirms."""
        files, code = self.package.files, self.package.code
        more = f" and {len(code) - _CODE_SHOWN} more" if len(code) > _CODE_SHOWN else ""
        rows = {
            "Skill": self.package.skill.name,
            "Description": one_line(self.package.skill.description, 300),
            "Source": self.provenance.source_id,
            "Commit": self.provenance.commit,
            "Destination": self.destination + (" (replaces it)" if self.replaces else ""),
            "Files": f"{len(files)}, {sum(map(len, files.values())):,} bytes",
            "Code": code and f"{', '.join(code[:_CODE_SHOWN])}{more} (installing runs none of it)",
        }
        return printable("\n".join(f"{key + ':':13}{text}" for key, text in rows.items() if text))


class SkillManager:
    def __init__(
        self, paths: Paths, settings: Settings, emacs_directories: Iterable[str] = ()
    ) -> None:
        """It installs beside config.toml, and also looks after the skills under Emacs's folder."""
        self._folders, self._settings = [InstalledSkills(paths.config / "skills")], settings
        for directory in emacs_directories:
            root = Path(directory, "magent/skills").expanduser()
            if all(os.path.realpath(root) != os.path.realpath(each.root) for each in self._folders):
                with contextlib.suppress(MagentError):  # a link to the skills that tools share
                    self._folders.append(InstalledSkills(root))

    async def plan(self, text: str, cwd: str, skill: str | None = None) -> InstallPlan:
        """Fetch and check the skill that `text` names. Nothing changes yet."""
        source = parse_source(text, cwd)
        if isinstance(source, LocalSource):
            package, record = await _off_the_loop(lambda: _from_folder(source, skill))
        else:
            archive = await download_archive(source, self._settings)
            package, record = await _off_the_loop(lambda: _from_archive(source, archive, skill))
        provenance = record(
            name=package.skill.name,
            source=text,
            subdirectory=package.folder,
            installed_at=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            digest=digest_of(package.files),
        )
        folder = self._folder_for(provenance.name)
        replaces = await _off_the_loop(lambda: folder.would_replace(provenance))
        return InstallPlan(package, provenance, str(folder.root / provenance.name), replaces)

    async def install(self, plan: InstallPlan) -> None:
        folder = self._folder_for(plan.provenance.name)
        await _off_the_loop(lambda: folder.install(plan.package, plan.provenance))

    async def installed(self) -> list[Installed]:
        return await _off_the_loop(lambda: [s for each in self._folders for s in each.installed()])

    async def find_installed(self, name: str) -> Installed:
        """Of two with this name, the one that sessions use."""
        skills = await self.installed()
        if found := next((skill for skill in skills if skill.name == name), None):
            return found
        known = ", ".join(skill.name for skill in skills) or "none"
        raise MagentError(
            f"You have no skill {name!r} of your own. You have: {known}.", "not_found"
        )

    async def delete(self, name: str) -> None:
        skill = await self.find_installed(name)
        await _off_the_loop(lambda: InstalledSkills(Path(skill.path).parent).delete(skill))

    def _folder_for(self, name: str) -> InstalledSkills:
        """A skill is updated where it is, so that a second copy never hides the first."""
        holders = (each for each in self._folders if os.path.lexists(each.root / name))
        return next(holders, self._folders[0])


_Fetched = tuple[Package, Callable[..., Provenance]]  # with the fields that the source decides


def _from_folder(source: LocalSource, skill: str | None) -> _Fetched:
    keep_out_of_shared_skills(source.folder)
    package = preflight(folder_tree(source.folder), "", skill, os.path.basename(source.folder))
    place = os.path.normpath(os.path.join(source.folder, package.folder))
    keep_out_of_shared_skills(place)
    return package, functools.partial(Provenance, source_kind="local", source_id=f"local:{place}")


def _from_archive(source: GitHubSource, archive: bytes, skill: str | None) -> _Fetched:
    with archive_tree(archive) as tree:
        package = preflight(tree, source.folder, skill or source.skill, source.repository)
    return package, functools.partial(
        Provenance,
        source_kind="github",
        source_id=f"github:{source.repository.lower()}#{package.folder}",
        repository=source.repository,
        ref=source.ref,
        commit=tree.commit and one_line(tree.commit, 64),
    )


async def _off_the_loop(work: Callable[[], T]) -> T:
    try:
        return await trio.to_thread.run_sync(work)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise MagentError(f"{place}{error.strerror}. No skill was changed.", "os_error") from None
