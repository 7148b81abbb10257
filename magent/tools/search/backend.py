"""Finds matching lines with ripgrep or, on a host that has none, with `git grep`."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Container, Sequence

import trio
from msgspec import Struct

from magent.config.errors import MagentError
from magent.content.credentials import SIGNS
from magent.tools.kit.context import TurnContext
from magent.tools.kit.output import LiveOutput
from magent.workspace.processes.arguments import batches

_MAX_HITS = 5_000
_MAX_BYTES = 32 * 2**20
_ARGUMENT_BYTES = 60_000  # of one command
# A command line is open to other users, and is sent to other hosts. The environment is neither.
_WITH_SECRET_PATTERNS = ("/bin/sh", "-c", 'printf %s "$MAGENT_PATTERNS" | "$@"', "sh")

# The name, the line and the column. A name may hold newlines, so it ends only at its NUL.
_ROW = re.compile(rb"([^\0]*)\0(\d+)[:\0](\d+)[:\0]")
_BINARY_NOTE = re.compile(rb"[^\0]*?: (?:WARNING: stopped searching )?binary file [^\0\n]*\)\n")


Place = tuple[str, int]  # a path and a line


class Hit(Struct, frozen=True):
    line: int
    column: int
    text: bytes


class Hits:
    """Collects the lines of the files that are `wanted`, up to a limit.

    Other files, and `skipped` lines, leave no trace: even a count would let a pattern test them.
    """

    def __init__(
        self, folder: str, wanted: Callable[[str], bool], skipped: Container[Place] = ()
    ) -> None:
        self.by_file: dict[str, list[Hit]] = {}
        self.enough = trio.CancelScope()
        self.is_partial = False  # some files could not be searched
        self._folder, self._wanted, self._skipped = folder, wanted, skipped
        self._pending = bytearray()
        self._count = self._bytes = 0

    def feed(self, piece: bytes) -> None:
        if self.enough.cancel_called:
            return
        self._pending += piece
        if b"\n" not in piece:
            return
        data, position = bytes(self._pending), 0
        while not self.enough.cancel_called:
            if note := _BINARY_NOTE.match(data, position):
                position = note.end()
                continue
            if not (row := _ROW.match(data, position)) or (end := data.find(b"\n", row.end())) < 0:
                break
            path = posixpath.join(self._folder, os.fsdecode(row[1]))
            if self._wanted(path) and (path, int(row[2])) not in self._skipped:
                self._add(path, Hit(int(row[2]), int(row[3]), data[row.end() : end]))
            position = end + 1
        del self._pending[:position]

    def _add(self, path: str, hit: Hit) -> None:
        self.by_file.setdefault(path, []).append(hit)
        self._count, self._bytes = self._count + 1, self._bytes + len(hit.text)
        if self._count >= _MAX_HITS or self._bytes > _MAX_BYTES:
            self.enough.cancel()


class Backend(Struct, frozen=True):
    """Searches one file or folder. A query is the options that give the pattern."""

    name: str
    context: TurnContext
    folder: str  # what the names in its output are relative to
    options: list[str]
    target: str

    async def search(
        self, query: Sequence[str], wanted: Callable[[str], bool], skipped: Container[Place]
    ) -> Hits:
        argv = [*self.options, *query, "--", self.target]
        return await self._run(argv, Hits(self.folder, wanted, skipped))

    async def search_for_credentials(self, wanted: Callable[[str], bool]) -> Hits:
        """The lines that may hold one."""
        query = ["-f", "-", *(word for sign in SIGNS for word in ("-e", sign))]
        argv = [*_WITH_SECRET_PATTERNS, *self.options, *query, "--", self.target]
        secret = "\n".join(self.context.masker.secret_signs)
        return await self._run(argv, Hits(self.folder, wanted), MAGENT_PATTERNS=secret)

    async def files_holding(self, text: str, paths: Sequence[str]) -> set[str]:
        found: set[str] = set()

        def note(path: str) -> bool:
            found.add(path)
            return False

        for batch in batches(paths, _ARGUMENT_BYTES):
            names = [posixpath.relpath(p, self.folder) if self.folder else p for p in batch]
            await self._run([*self.options, "-e", text, "--", *names], Hits(self.folder, note))
        return found

    async def matching(self, query: Sequence[str], lines: Sequence[str]) -> dict[str, int]:
        """Those of `lines` that the same kind of regular expression matches, with a column."""
        is_ripgrep = self.name == "ripgrep"
        program = [self.options[0], "--no-config", "--column"] if is_ripgrep else ["grep", "-E"]
        search = shlex.join([*program, "-an", *query])
        script = f"printf '%s\\n' \"$@\" | {search} | cut -d: -f{'1,2' if is_ripgrep else '1'}"
        found = {}
        for batch in batches(lines, _ARGUMENT_BYTES):
            output, argv = bytearray(), ["sh", "-c", script, "sh", *batch]
            await self.context.workspace.run(argv, self.context.environment, output.extend)
            for number, column in re.findall(rb"(?m)^(\d+)(?::(\d+))?$", output):
                found[batch[int(number) - 1]] = int(column or 1)
        return found

    async def _run(self, argv: list[str], hits: Hits, **variables: str) -> Hits:
        context, environment = self.context, {**self.context.environment, **variables}
        problems = LiveOutput(context.masker)
        with hits.enough:
            ended = await context.workspace.run(argv, environment, hits.feed, problems.write)
            hits.is_partial = ended.status not in (0, 1)
        if hits.is_partial and problems.text() and not hits.by_file:
            raise MagentError(f"{self.name}: {problems.text()}", "invalid_arguments")
        return hits


async def open_backend(context: TurnContext, path: str, is_folder: bool) -> Backend:
    workspace = context.workspace
    if ripgrep := await workspace.which("rg", context.environment):
        options = [ripgrep, *await ripgrep_options(context, path), "--column", "-H"]
        return Backend("ripgrep", context, "", options, path)
    if not (git := await workspace.which("git", context.environment)):
        raise MagentError(
            "grep needs ripgrep (rg) or git on the project's host, which has neither.",
            "missing_program",
        )
    # From the root, git sees the ignore files above `path` too.
    inside = path.startswith(f"{workspace.root}/")
    folder = workspace.root if inside else path if is_folder else posixpath.dirname(path)
    options = [git, "-C", folder, "--literal-pathspecs", "grep", "--no-index", "--no-color"]
    options += ["-EInz", "--column", *(["--exclude-standard"] if is_folder else [])]
    return Backend("git-grep", context, folder, options, posixpath.relpath(path, folder))


async def ripgrep_options(context: TurnContext, path: str) -> list[str]:
    options = ["--no-config", "--no-messages", "--null", "--hidden", "--glob=!.git"]
    root = context.workspace.root
    try:
        await context.workspace.kind(posixpath.join(root, ".git"))
    except OSError:
        # Only here, as this option also lets in the ignore files from above a repository.
        options.append("--no-require-git")
        if posixpath.normpath(path) == root:
            options.append("--no-ignore-parent")
    return options
