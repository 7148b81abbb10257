"""Finds out what each command of a line would do, for the rules to judge."""

import os
from collections.abc import Iterable

import trio
from msgspec import Struct

from magent.config.permissions import CHECKS, LOOKS
from magent.permissions.guards.places import Guard
from magent.permissions.shell.commands import Command, CommandLine, names_in
from magent.permissions.shell.git import quotes_files
from magent.permissions.shell.launchers import find_launch
from magent.permissions.shell.looking import Prover
from magent.permissions.shell.programs import KnownUse, Unproven, find_usage, git_prefix
from magent.permissions.shell.site import Site
from magent.permissions.shell.wildcards import expand

MAX_PATHS = 200

# After one of these, a name or a wildcard may no longer mean what it seems to.
_CHANGES_THE_SHELL = frozenset(
    """. alias bind builtin cd command declare enable eval exec export getopts hash let mapfile popd
    printf pushd read readarray set shopt source trap typeset unset wait""".split()  # noqa: SIM905
)


class Part(Struct, frozen=True):
    """One command."""

    written: Command
    command: Command  # with its wildcards expanded
    kind: str | None = None  # LOOKS or CHECKS, which rules can name as they do a pattern
    beginning: str | None = None  # what a grant "with any harmless options" would name
    doubt: str = ""  # why it is of no such kind, if the program is known
    shows_withheld: bool = False
    named: tuple[str, ...] = ()  # each real path that an argument could be, unless it only looks
    changed: tuple[tuple[str, Guard | None], ...] = ()  # with the guard on what runs later
    plainly: tuple[str, ...] = ()  # as a pattern would spell it: without `uv run` or `git -C`
    depends_on_line: bool = False  # the rest of the line chooses its folder or its input


class Survey(Struct, frozen=True):
    text: str
    parts: tuple[Part, ...]
    inputs: tuple[str, ...]  # the real paths of files after `<`
    unclear: str | None  # why the parts may not be all that the line does

    @property
    def only_looks(self) -> bool:
        return not self.unclear and all(part.kind == LOOKS for part in self.parts)


async def survey(line: CommandLine, site: Site) -> Survey:
    surveyor = _Surveyor(line, site)
    parts = tuple([await surveyor.next_part(command) for command in line.commands])
    inputs = await surveyor.real_paths(line.inputs, [site.workspace.root, *surveyor.folders])
    unclear = line.unclear or surveyor.unclear
    # Another command could make a file whose name the wildcard then turns into an option.
    other = next((part for part in parts if not part.kind), None)
    if other and not unclear and any(command.wildcards for command in line.commands):
        unclear = other.doubt or "it holds a wildcard"
    return Survey(line.text, parts, inputs, unclear)


class _Surveyor:
    """Goes through a line in order, keeping track of the folders that it may be in."""

    def __init__(self, line: CommandLine, site: Site) -> None:
        self.folders = [site.workspace.root]
        self.unclear: str | None = None
        self._line, self._site, self._prover = line, site, Prover(site, line.inputs)
        self._real: dict[str, str] = {}
        self._changed_by: str | None = None
        self._has_changed_git = False

    async def next_part(self, written: Command) -> Part:
        command, usage, kind = written, None, None
        problem = Unproven("")
        try:
            command = await self._expanded(written)
            usage = _usage_of(command, is_expanded=bool(written.wildcards))
            kind = await self._kind(usage) if usage and not self._line.unclear else None
        except Unproven as error:
            problem = error
        named = () if kind == LOOKS else await self._named_by(command, usage)
        changed = named if usage and usage.program.writes else ()
        if usage and usage.program.writes:  # with no operand it changes the folder that it is in
            changed += tuple(folder for folder in self.folders if folder != self._root)
        guarded = tuple([(path, await self._site.runs_later(path)) for path in changed])
        has_input = written.is_piped or not set(self._line.inputs) <= {"/dev/null"}
        depends_on_line = has_input or self.folders != [self._root]
        await self._follow(written, command, kind)
        return Part(
            written,
            command,
            kind,
            beginning=_beginning(usage) if usage else None,
            doubt=str(problem),
            shows_withheld=problem.shows_withheld,
            named=named,
            changed=guarded,
            plainly=_plain_spellings(command.words),
            depends_on_line=depends_on_line,
        )

    async def real_paths(self, names: Iterable[str], folders: list[str]) -> tuple[str, ...]:
        places = sorted(
            {os.path.join("" if n[:1] == "~" else f, n) for n in names for f in folders}
        )
        if len(self._real.keys() | places) > MAX_PATHS:
            self.unclear = "it names too many files to check"
            return ()
        for place in places:
            if place not in self._real:
                self._real[place] = await self._site.workspace.resolve(place)
        real = (self._real[place] for place in places if place != "/dev/null")
        return tuple(dict.fromkeys(real))

    @property
    def _root(self) -> str:
        return self._site.workspace.root

    async def _expanded(self, command: Command) -> Command:
        if not command.wildcards:
            return command
        if self._site.workspace.remote:
            raise Unproven("Magent cannot check a wildcard on another host")
        return await trio.to_thread.run_sync(expand, command, self.folders, self._root)

    async def _kind(self, usage: KnownUse) -> str | None:
        if usage.program.does == "checks":
            await self._check_installed(usage)
            return CHECKS
        if usage.program.does == "looks":
            if self._changed_by:
                raise Unproven(f"it follows `{self._changed_by}`, which may change what it does")
            if self._has_changed_git and quotes_files(usage):
                raise Unproven("it could show whatever git has just taken in", shows_withheld=True)
            await self._prover.prove(usage, self.folders)
            return LOOKS
        return None

    async def _check_installed(self, usage: KnownUse) -> None:
        """A program that is named by its path must be the project's own."""
        if not (launch := usage.launch) or not launch.installed_in:
            return
        for folder in await self.real_paths([launch.installed_in], self.folders):
            if not self._site.holds(folder):
                raise Unproven(f"{launch.installed_in} is outside the project")
            if "npx" in usage.words[: usage.start]:
                try:
                    await self._site.workspace.kind(f"{folder}/{launch.installed_as}")
                except OSError:
                    raise Unproven(f"npx would fetch {launch.installed_as}") from None

    async def _named_by(self, command: Command, usage: KnownUse | None) -> tuple[str, ...]:
        words = command.words[1:]
        if usage and usage.launch:
            values = (word.partition("=")[2] for word in command.words[: usage.start])
            words = (*":".join(values).split(":"), *command.words[usage.start :])
        names = {name for word in words for name in names_in(word)}
        if command.words[0] in ("cd", "pushd") and not names:
            names = {"~"}
        return await self.real_paths(names, self.folders)

    async def _follow(self, written: Command, command: Command, kind: str | None) -> None:
        """Note what the command does to the shell."""
        name = next((word for word in command.words if "=" not in word), "")
        if name in _CHANGES_THE_SHELL and not kind:
            self._changed_by = name
        self._has_changed_git |= name == "git" and not kind
        if name in ("cd", "pushd"):
            entered = list(await self._named_by(command, None))
            is_first = written is self._line.commands[0] and self._line.begins_plainly
            if kind == LOOKS:
                entered = list(await self.real_paths(command.words[-1:], self.folders))
            is_certain = is_first and kind == LOOKS and all(map(_can_be_entered, entered))
            self.folders = entered if is_certain else list(dict.fromkeys(self.folders + entered))


def _usage_of(command: Command, is_expanded: bool) -> KnownUse | None:
    usage = find_usage(command.words)
    if usage and is_expanded:
        # Bash sorts by the locale, so it must not matter which match comes first.
        takes_files = usage.program.does == "checks" or usage.program.reads != "nothing"
        for place in command.wildcards:
            if place not in usage.places or not takes_files:
                raise Unproven(f"a wildcard gives {command.words[place]}, not as a file")
    return usage


def _beginning(usage: KnownUse) -> str | None:
    """None if it shows files that it does not name, since a grant of that would open them all."""
    is_search = usage.program.does == "looks" and (
        (usage.program.script_in and usage.is_deep) or usage.program.name == "diff"
    )
    may_name_a_blob = usage.program.name == "git show" and usage.operands
    is_too_wide = is_search or may_name_a_blob or quotes_files(usage)
    return None if is_too_wide else " ".join(usage.words[: usage.start])


def _plain_spellings(words: tuple[str, ...]) -> tuple[str, ...]:
    """A rule about `pytest *` or `git log *` must hold however that is spelled."""
    launch = find_launch(words)
    spellings = [
        (words[0], *words[git_prefix(words)[1] + 1 :]),
        (launch.name, *words[launch.start + 1 :]),
        *(words[index:] for index in range(1, min(launch.start, len(words)))),
    ]
    return tuple(str(other) for each in spellings for other in Command(each).disguises())


def _can_be_entered(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.X_OK)
