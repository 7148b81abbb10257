"""What a git command that looks would run and show. Git itself is asked, as only it knows."""

import os
import re
from typing import Self

from msgspec import Struct

from magent.permissions.guards.places import is_within
from magent.permissions.shell.programs import KnownUse, Unproven
from magent.permissions.shell.site import Site

# Settings with which even `git status` or `git log` may run a program, fetch, or read a submodule.
_ACTIVE = re.compile(
    r"core\.fsmonitor|log\.showsignature|extensions\.partialclone|remote\..*\.promisor"
    r"|remote\..*\.partialclonefilter|status\.submodulesummary|hook\..*\.command"
)
_ACTIVE_ON_CONTENTS = re.compile(
    r"diff\.external|diff\..*\.(command|textconv)|diff\.submodule|submodule\.recurse"
)
_FILTER = re.compile(r"filter\.(.*)\.(clean|smudge|process)")
_FORMAT = re.compile(r"format\.pretty|pretty\..*")
_OFF = re.compile(r"[^=]*=false|diff\.submodule=(log|short)")
_HARMLESS_VARIABLE = re.compile(
    r"GIT_(ASKPASS|AUTHOR_.*|COMMITTER_.*|CONFIG_.*|EDITOR|OPTIONAL_LOCKS|PAGER|PS1_.*"
    r"|SEQUENCE_EDITOR|SSH.*|SSL_.*|TERMINAL_PROMPT)"
)
_ALWAYS_DEEP = ("git diff", "git show")
# These would hide the names that are asked for, or clash with that.
_DISPLAY = ("-s", "--check", "--exit-code", "--graph", "--name-only", "--no-patch", "--quiet")
_SUMMARIES = {"-s", "--name-only", "--name-status", "--no-patch", "--numstat", "--stat"}
_RESHAPING = (*_DISPLAY, *_SUMMARIES, "--color", "--color-words", "--word-diff")
_WHOLE_FILE = 10**8  # lines of context
_SUBMODULE = re.compile(r"(?:^|\0)160000 [^\t]*\t([^\0]*)")


class Repository(Struct, frozen=True):
    """The project's own repository, seen from `folder`, and found to run nothing by itself."""

    site: Site
    folder: str
    top: str
    settings: dict[str, str]  # those that are not turned off

    @classmethod
    async def open(cls, site: Site, folder: str) -> Self:
        for name in site.environment:
            if name.startswith("GIT_") and not _HARMLESS_VARIABLE.fullmatch(name):
                raise Unproven(f"{name} is set, which changes what git does")
        places = await site.output(
            ["git", "rev-parse", "--show-toplevel", "--absolute-git-dir"], folder
        )
        top, _, own = places.removesuffix("\n").partition("\n")
        # Any folder with the right files is a repository, and only those named .git are guarded.
        is_guarded = not site.holds(own) or is_within(own, f"{top}/.git")
        if not (is_within(site.workspace.root, top) and is_guarded):
            raise Unproven("it would use another repository than the project's")
        return cls(site, folder, top, await _quiet_settings(site, top))

    async def prove(self, usage: KnownUse) -> None:
        name = usage.program.name
        if not (usage.is_deep or name in _ALWAYS_DEEP):
            return
        if active := next(filter(_ACTIVE_ON_CONTENTS.fullmatch, self.settings), None):
            raise Unproven(f"git's setting {active} may run a program or show more")
        end = (*usage.words, "--").index("--", usage.start)
        before = [usage.words[place] for place in usage.places if place < end]
        after = [usage.words[place] for place in usage.places if place > end]
        operands = [*before, *(["--", *after] if end < len(usage.words) else [])]
        if name == "git show" and usage.values_of("--all"):
            raise Unproven("a tag may name an object that Magent cannot check")
        if name == "git show" and before and all(":" in word for word in before):
            shown = await self._files_of_commits(before)
        else:
            await self._check_commits(before)
            shown = await self._files_read(usage, operands)
        await self.site.check_shown(map(os.path.normpath, shown))
        if self.site.masker and quotes_files(usage):
            texts = await self._git(*_whole_files(usage), *operands, ok=(0, 1))
            await self.site.check_text_unmasked(texts, "one of those files")

    async def _files_of_commits(self, operands: list[str]) -> list[str]:
        """Each is COMMIT:PATH, where the path may be from the top or from here."""
        commits, _, names = zip(*(operand.partition(":") for operand in operands), strict=True)
        if not all(re.fullmatch(r"[\w./~^@-]+", commit) for commit in commits):
            raise Unproven("it names an object that Magent cannot check")
        await self._check_commits(list(commits), are_all_revisions=True)
        return [os.path.join(folder, name) for folder in (self.top, self.folder) for name in names]

    async def _check_commits(self, operands: list[str], are_all_revisions: bool = False) -> None:
        """A blob or a tree that is named by its hash has no path to check."""
        if any(":" in operand for operand in operands):
            raise Unproven("it names an object that Magent cannot check")
        if operands and not are_all_revisions:
            operands = (await self._git("rev-parse", "--revs-only", *operands)).split()
        if operands:
            await self._git("rev-parse", *(f"{name.lstrip('^')}^{{commit}}" for name in operands))

    async def _files_read(self, usage: KnownUse, operands: list[str]) -> list[str]:
        match usage.program.name.removeprefix("git "):
            case "blame":
                return [os.path.join(self.folder, name) for name in usage.operands]
            case "grep":
                query = ("grep", "-lz", "--no-color", "--full-name", "-e", "", *operands)
                rows = (await self._git(*query, ok=(0, 1))).split("\0")
                names = [*rows, *(row.partition(":")[2] for row in rows)]  # after a commit
            case command:
                options = _options_without(usage, _DISPLAY)
                query = (command, *options, "--name-status", "-z", "--format=", *operands)
                rows = (await self._git("-c", "diff.relative=false", *query)).split("\0")
                names = [*rows, *(row.lstrip("\n") for row in rows)]
        return [os.path.join(self.top, name) for name in names if name]

    async def _git(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> str:
        return await self.site.output(["git", *arguments], self.folder, ok)


def quotes_files(usage: KnownUse) -> bool:
    """Whether it is a git command that shows what is in files, and not only their names."""
    if usage.program.reads != "repository":
        return False
    is_summary = not _SUMMARIES.isdisjoint(name for name, _ in usage.options)
    # `git show COMMIT:PATH` shows the file whatever the options are.
    shows_all = not is_summary or any(":" in operand for operand in usage.operands)
    return usage.is_deep or (usage.program.name in _ALWAYS_DEEP and shows_all)


def _whole_files(usage: KnownUse) -> list[str]:
    """A command that shows the whole of each file that this one quotes."""
    match usage.program.name.removeprefix("git "):
        case "blame":
            return ["blame", "--porcelain"]
        case "grep":
            options = usage.options_without(("-A", "-B", "-c", "-C", "-l", "-o", "--name-only"))
            pattern = [] if usage.script is None else ["-e", usage.script]
            return [
                "grep",
                *options,
                "-h",
                "--no-color",
                "--no-line-number",
                "-C",
                str(_WHOLE_FILE),
                *pattern,
            ]
        case command:
            return [command, *_options_without(usage, _RESHAPING), "--no-color", f"-U{_WHOLE_FILE}"]


def _options_without(usage: KnownUse, unwanted: tuple[str, ...]) -> list[str]:
    """A graph also changes which commits come first, and so which of them `-n` leaves."""
    ordering = ["--topo-order", "--parents"] if usage.values_of("--graph") else []
    return [*usage.options_without(unwanted), *ordering]


async def _quiet_settings(site: Site, top: str) -> dict[str, str]:
    """The settings. Raises Unproven if they, or a submodule's, make git run something."""

    async def git(*arguments: str) -> str:
        return await site.output(["git", *arguments], top)

    rows = (row.partition("\n") for row in (await git("config", "--list", "-z")).split("\0"))
    latest = {key: value for key, _, value in rows}
    # In a setting that names a command, `false` would be that command, which does no harm.
    settings = {key: value for key, value in latest.items() if not _OFF.fullmatch(f"{key}={value}")}
    for key, value in settings.items():
        if _ACTIVE.fullmatch(key) or (_FORMAT.fullmatch(key) and re.search("%[-+ ]?G", value)):
            raise Unproven(f"git's setting {key} may run a program or reach the network")
    # Many people have LFS set up for every repository, so a filter counts only where it is used.
    filters = {match[1] for key in settings if (match := _FILTER.fullmatch(key))}
    if filters and await git("ls-files", "--", *(f":(attr:filter={name})" for name in filters)):
        raise Unproven("git would run a filter on some files")
    hook = await git("rev-parse", "--git-path", "hooks/post-index-change")
    if os.path.exists(os.path.join(top, hook.removesuffix("\n"))):
        raise Unproven("git would run its post-index-change hook")
    for name in _SUBMODULE.findall(await git("ls-files", "--stage", "-z")):
        if os.path.lexists(os.path.join(top, name, ".git")):
            await _quiet_settings(site, os.path.join(top, name))
    return settings
