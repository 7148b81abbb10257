"""Finds what commands did to a git project, through an index and objects of our own.

The private index starts as a copy of the user's and borrows the user's objects, so a baseline
costs about as much as `git status`. The user's repository is only ever read.
"""

import os
import re
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from magent.config.errors import MagentError
from magent.workspace.process import run_process

MAX_FILE = 20 * 2**20
MAX_FILES = 20_000
_MAX_TOTAL = 500 * 2**20
_ENTRY = re.compile(rb"(\d+) (\w+) \d\t([^\0]*)\0.*?size: (\d+)\t[^\n]*\n", re.S)


class Difference(NamedTuple):
    path: str
    before: bytes | None
    after: bytes | None
    was_executable: bool
    status: os.stat_result | None


class Baseline:
    def __init__(self, root: str, folder: Path, environment: Mapping[str, str]) -> None:
        self._root, self._store = root, folder / "git"
        self._users = {k: v for k, v in environment.items() if not k.startswith("GIT_")}
        self._ours = self._users | {"GIT_DIR": str(self._store), "GIT_WORK_TREE": root}
        self._skipped: dict[str, int] = {}
        self.uncovered: list[str] = []

    async def take(self) -> None:
        if not self._store.exists():
            await self._create()
        (self._store / "index.lock").unlink(missing_ok=True)  # left by a cancelled turn
        found = await self._differing()
        self._skipped = {n: s.st_ctime_ns for n, s in found.items() if s and not _can_keep(s)}
        if names := b"".join(os.fsencode(n) + b"\0" for n in found if n not in self._skipped):
            await self._git(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=names
            )

    async def differences(self) -> list[Difference]:
        found = await self._differing()
        for name, status in list(found.items()):
            if name in self._skipped or (status and not _can_keep(status)):
                del found[name]
                if not status or status.st_ctime_ns != self._skipped.get(name):
                    self.uncovered.append(f"{name} is a link, a repository or over 20 MB.")
        earlier = await self._earlier(list(found))
        differences = []
        for name, status in found.items():
            if (old := earlier.get(name, (None, False))) is None:
                self.uncovered.append(f"The earlier text of {name} was not kept.")
            else:
                path = os.path.join(self._root, name)
                new = Path(path).read_bytes() if status else None
                differences.append(Difference(path, old[0], new, old[1], status))
        return differences

    async def _create(self) -> None:
        places = [
            word for name in ("index", "objects", "info/exclude") for word in ("--git-path", name)
        ]
        said = await self._git("rev-parse", "--show-prefix", *places, environment=self._users)
        prefix, *paths = os.fsdecode(said).split("\n")[:4]
        index, objects, exclude = (Path(self._root, path) for path in paths)
        draft = self._store.with_suffix(".new")
        for folder in ("objects/info", "refs", "info"):
            (draft / folder).mkdir(parents=True, exist_ok=True)
        (draft / "HEAD").write_text("ref: refs/heads/undo\n")
        # Bytes are kept as they are, and nothing that the project configures runs.
        (draft / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
        (draft / "config").write_text("[core]\nfsmonitor = false\nfsync = none\ncompression = 1\n")
        (draft / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        if exclude.exists():
            shutil.copy(exclude, draft / "info/exclude")
        if index.exists() and not prefix:
            for source in (index, *index.parent.glob("sharedindex.*")):
                shutil.copy2(
                    source, draft
                )  # git needs its time, to spot files changed in that instant
        draft.rename(self._store)

    async def _differing(self) -> dict[str, os.stat_result | None]:
        """The files that differ from the index. A deleted one has no status."""
        listed = await self._git("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        names = dict.fromkeys(os.fsdecode(name) for name in listed.split(b"\0")[:-1])
        if len(names) > MAX_FILES:
            raise MagentError(f"more than {MAX_FILES:,} files differ from git's index")
        found = {name: _status(os.path.join(self._root, name)) for name in names}
        if sum(s.st_size for s in found.values() if s and _can_keep(s)) > _MAX_TOTAL:
            raise MagentError("more than 500 MB of files differ from git's index")
        return found

    async def _earlier(self, names: list[str]) -> dict[str, tuple[bytes, bool] | None]:
        """The baseline's bytes and execute bit for those of `names` that it has."""
        if not names:
            return {}
        few = names if len(names) < 200 else []  # else list all: a command line has its limits
        listed = await self._git("--literal-pathspecs", "ls-files", "-zs", "--debug", "--", *few)
        wanted = set(map(os.fsencode, names))
        entries = [entry for entry in _ENTRY.findall(listed) if entry[2] in wanted]
        kept = [e for e in entries if e[0].startswith(b"100") and int(e[3]) <= MAX_FILE]
        blobs = await self._git("cat-file", "--batch", input=b"".join(e[1] + b"\n" for e in kept))
        earlier: dict[str, tuple[bytes, bool] | None] = {os.fsdecode(e[2]): None for e in entries}
        position = 0
        for mode, blob, name, size in kept:
            start = blobs.index(b"\n", position) + 1
            if (length := blobs[position:start].split()[-1]) == b"missing":
                position = start
                continue
            position = start + int(length) + 1
            data = blobs[start : position - 1]
            # A size of 0 is git's mark for "compare the contents", which it then did.
            if int(size) not in (0, len(data)):  # the user's git stored it converted, as for CRLF
                where = f"--path={os.fsdecode(name)}"
                data = await self._git(
                    "cat-file", "--filters", where, blob.decode(), environment=self._users
                )
            if int(size) in (0, len(data)):
                earlier[os.fsdecode(name)] = data, mode == b"100755"
        return earlier

    async def _git(
        self,
        *arguments: str,
        input: bytes | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> bytes:
        output, errors = bytearray(), bytearray()
        ended = await run_process(
            ["git", *arguments],
            self._root,
            environment or self._ours,
            output.extend,
            errors.extend,
            input,
        )
        if ended.status:
            raise MagentError(errors.decode(errors="replace").strip().removeprefix("fatal: "))
        return bytes(output)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _can_keep(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE
