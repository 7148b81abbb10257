"""Proves that a command only looks inside the project, at what `read_file` would show."""

import os
import re
import sys
from collections.abc import Iterator

import trio

from magent.permissions.shell.git import Repository
from magent.permissions.shell.programs import KnownUse, Unproven
from magent.permissions.shell.site import MAX_FILES, TOO_MANY, Site

_SECONDS = 10
_MAX_ENTRIES = 200_000
_SHELL_VARIABLES = ("BASHOPTS", "SHELLOPTS", "GLOBIGNORE", "POSIXLY_CORRECT")
_DISPLAY = ("-c", "-L", "-q", "--color", "--count")  # they would change what `-l` prints
_GIT_SETTINGS = re.compile(r"(.*/)?\.git/(modules/.+/)?config")
# The rules for the tool that does the same job hold for the program too.
_KEYS = {"names": "glob", "trees": "grep", "listed": "grep"}


class Prover:
    """For one line, so that what is learnt about its repository is learnt once."""

    def __init__(self, site: Site, inputs: tuple[str, ...]) -> None:
        self._site = site
        self._inputs = [name for name in inputs if name != "/dev/null"]
        self._repositories: dict[str, Repository] = {}

    async def prove(self, usage: KnownUse, folders: list[str]) -> None:
        """Raise Unproven unless it only looks, in whichever of `folders` it runs."""
        if self._site.workspace.remote:
            raise Unproven("Magent cannot check it on another host")
        self._check_environment(usage)
        with trio.move_on_after(_SECONDS) as limit:
            try:
                for folder in folders:
                    await self._prove_in(usage, self._inside(folder, usage.folder))
                    self._site.find_program(usage.words[0], folder)
                    inputs = [self._inside(folder, name) for name in self._inputs]
                    await self._site.check_unmasked(inputs)
            except OSError as error:
                raise Unproven(f"it could not be checked ({error.strerror})") from None
        if limit.cancelled_caught:
            raise Unproven(TOO_MANY)

    def _check_environment(self, usage: KnownUse) -> None:
        site, name = self._site, usage.words[0]
        for variable, value in site.environment.items():
            is_function = variable.startswith("BASH_FUNC_") and variable[10:].strip("%()") == name
            loads_code = variable.startswith(("LD_", "DYLD_")) and any(
                site.holds(os.path.realpath(os.path.join(site.workspace.root, entry)))
                for entry in value.split(":")
                if entry
            )
            is_setting = variable in usage.program.variables or variable in _SHELL_VARIABLES
            if value and (is_function or loads_code or is_setting):
                raise Unproven(f"{variable} is set, which changes what it does")

    async def _prove_in(self, usage: KnownUse, folder: str) -> None:
        site, reads = self._site, usage.program.reads
        if reads == "nothing":
            return
        if usage.program.name == "cd":
            self._check_cd(usage, folder)
            return
        names = [name for name in usage.operands if name != "/dev/null"]
        if reads == "repository" or (not usage.operands and (usage.is_deep or reads == "names")):
            names.append(".")
        elif usage.program.name == "find" and not re.match(r"[\w./]", usage.words[usage.start]):
            names.append(".")  # its operands are only parts of an expression
        if reads == "trees" and usage.values_of("-C") and usage.script:
            names.append(usage.script)  # to FreeBSD's grep, the 3 of `-C 3` is the pattern
        paths = [self._inside(folder, name) for name in names]
        await site.check_shown(paths)
        key = "grep" if usage.program.name == "git grep" else _KEYS.get(reads)
        if key and not all(site.allows(key, path) for path in paths):
            raise Unproven(f"the rules for `{key}` do not allow it")
        if reads == "repository":
            if folder not in self._repositories:
                self._repositories[folder] = await Repository.open(site, folder)
            await self._repositories[folder].prove(usage)
        elif reads == "names":
            await self._check_names(usage, [path for path in paths if os.path.isdir(path)])
        else:
            await self._check_contents(usage, folder, paths)

    async def _check_contents(self, usage: KnownUse, folder: str, paths: list[str]) -> None:
        site, below = self._site, await self._files_below(usage, folder, paths)
        if usage.values_of("--files"):
            await site.check_shown(below)
            return
        # Every `grep -r` from the top passes over git's settings, and seldom finds anything there.
        # Other secret files always ask, or guesses could spell them out by which of them ask.
        settings = {path for path in below if self._is_only_guarded_as_git_settings(path)}
        await site.check_shown(path for path in below if path not in settings)
        shown = await self._with_matches(usage, folder, [*paths, *below])
        await site.check_shown(settings.intersection(shown))
        await site.check_unmasked([*shown, *settings])

    def _is_only_guarded_as_git_settings(self, path: str) -> bool:
        site = self._site
        is_settings = path.endswith("/config") and _GIT_SETTINGS.fullmatch(site.short(path))
        return bool(is_settings and site.holds(path) and not (site.hides and site.hides(path)))

    async def _with_matches(self, usage: KnownUse, folder: str, files: list[str]) -> list[str]:
        """A search shows nothing of a file in which it finds nothing. In doubt, all of `files`."""
        # To a BSD grep, the 3 of `-C 3` may be the pattern.
        is_ambiguous = sys.platform != "linux" and set(usage.values_of("-C")) & set(usage.words)
        if not files or usage.program.reads == "files" or is_ambiguous:
            return files
        pattern = [] if usage.script is None else ["-e", usage.script]
        argv = [usage.words[0], "-l", "--null", *usage.options_without(_DISPLAY), *pattern]
        try:
            found = await self._site.output([*argv, "--", *usage.operands], folder, ok=(0, 1))
        except Unproven:
            return files
        names = [os.path.join(folder, name) for name in found.split("\0")[:-1]]
        matching = await trio.to_thread.run_sync(lambda: list(map(os.path.realpath, names)))
        is_understood = bool(matching) == bool(found) and set(matching) <= set(files)
        return matching if is_understood else files

    async def _check_names(self, usage: KnownUse, tops: list[str]) -> None:
        """The name of a guarded file is no secret. One that the user's own pattern hides may be."""
        if not (hides := self._site.hides):
            return
        if usage.is_deep:
            below = await trio.to_thread.run_sync(lambda: list(_walk(usage, tops, self._site)))
        else:
            below = [os.path.join(top, name) for top in tops for name in os.listdir(top)]
        await self._site.check_each(below, hides)

    def _check_cd(self, usage: KnownUse, folder: str) -> None:
        if not usage.operands:
            raise Unproven("it leaves the project")
        (name,) = usage.operands
        if self._site.environment.get("CDPATH") and not re.match(r"/|\.\.?(/|$)", name):
            raise Unproven("CDPATH is set, which changes where it goes")
        # The shell takes `..` back through a link, and other programs do not.
        if self._inside(folder, name) != os.path.normpath(os.path.join(folder, name)):
            raise Unproven("it follows a link")

    def _inside(self, folder: str, name: str) -> str:
        """The real path. Even its spelling must be inside: /proc/self differs by who reads it."""
        path = os.path.join(folder, name)
        real = os.path.realpath(path)
        is_inside = self._site.holds(real) and self._site.holds(os.path.normpath(path))
        if not is_inside or re.search("(^|=)~", name):
            raise Unproven(f"{name} is outside the project")
        return real

    async def _files_below(self, usage: KnownUse, folder: str, paths: list[str]) -> list[str]:
        """Of the operands that are folders. Those are checked whether or not it would recurse."""
        if any(os.path.exists(p) and not (os.path.isfile(p) or os.path.isdir(p)) for p in paths):
            raise Unproven("it reads a pipe or a device")
        if not (tops := [path for path in paths if os.path.isdir(path)]):
            return []
        if usage.program.reads == "listed":
            return await self._listed_by_ripgrep(usage, folder)
        return await trio.to_thread.run_sync(lambda: list(_walk(usage, tops, self._site)))

    async def _listed_by_ripgrep(self, usage: KnownUse, folder: str) -> list[str]:
        """Only ripgrep knows what its ignore files, which the model can write, now leave in."""
        others = {name for name, _ in usage.options} - usage.program.selects
        argv = ["rg", "--files", "--null", *usage.options_without(others)]
        present = [name for name in usage.operands if os.path.exists(os.path.join(folder, name))]
        listing = await self._site.output([*argv, "--", *present], folder, ok=(0, 1))
        files = [os.path.join(folder, name) for name in listing.split("\0")[:-1]]
        if len(files) > MAX_FILES:
            raise Unproven(TOO_MANY)
        return await trio.to_thread.run_sync(lambda: list(map(os.path.realpath, files)))


def _walk(usage: KnownUse, tops: list[str], site: Site) -> Iterator[str]:
    """Each file that grep or diff could read. Links are followed, as some of them do that."""
    endings, skipped = _included_endings(usage), set(usage.values_of("--exclude-dir"))
    waiting, seen, count = list(tops), set(tops), 0
    while waiting:
        trio.from_thread.check_cancelled()
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if (count := count + 1) > _MAX_ENTRIES:
                    raise Unproven(TOO_MANY)
                path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                if not entry.is_dir():
                    if entry.name.endswith(endings):
                        yield path
                elif path not in seen and not _is_skipped(entry, skipped):
                    if not site.holds(path):
                        raise Unproven(f"{site.short(entry.path)} leads outside the project")
                    seen.add(path)
                    waiting.append(path)


def _is_skipped(entry: os.DirEntry[str], skipped: set[str]) -> bool:
    """Only a plain name is sure to match itself as a pattern."""
    return entry.name in skipped and bool(re.fullmatch(r"[\w.-]+", entry.name))


def _included_endings(usage: KnownUse) -> tuple[str, ...]:
    """Greps agree on `--include=*.py`, but not on other patterns, nor on mixing in `--exclude`."""
    patterns = usage.values_of("--include")
    are_plain = patterns and all(re.fullmatch(r"\*[\w.]+", pattern) for pattern in patterns)
    if are_plain and not usage.values_of("--exclude"):
        return tuple(pattern[1:] for pattern in patterns)
    return ("",)
