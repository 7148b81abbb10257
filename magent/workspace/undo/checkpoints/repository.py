"""A git index and object store of our own, over the user's work tree.

The index starts as a copy of the user's and borrows the user's objects, so bringing it up to date
costs about as much as `git status`. The user's repository is only ever read. All the sessions of
a project share one store. Each turn has an index of its own, and leaves it for the next to start
from, until the user's index or settings change. Nothing here is needed once a turn is recorded, so
an unused store may be removed at any time.
"""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Collection, Container, Mapping
from pathlib import Path

import trio

from magent.config.errors import MagentError
from magent.content.ids import new_id
from magent.workspace.processes.local import run_process

CHECKPOINTS, LOCK_SUFFIX = "undo/checkpoints", ".lock"  # in the state folder
_CONFIG = "[core]\nfsmonitor = false\nignoreStat = false\nfsync = none\ncompression = 1\n"
_SHA256 = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
_SOURCES = ("index", "info/exclude", "info/attributes", "config")  # in the user's git folder
# Files whose bytes git may not be able to give back. LFS can: it stores each under its own hash.
_FILTERED = (
    ":(top,exclude,attr:!filter !ident !working-tree-encoding)",
    ":(top,exclude,attr:filter=lfs)",
)
_NOT_MARKED_AS_TEXT = ":(top,exclude,attr:!text !eol !crlf)"


class PrivateRepository:
    """Names are relative to `root`, which may lie below the top of the work tree."""

    def __init__(self, root: str, state: Path, environment: Mapping[str, str]) -> None:
        self._root = root
        self._store = state / CHECKPOINTS / hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        self._index = self._store / f"index-{new_id()}"
        self._users = {k: v for k, v in environment.items() if not k.startswith("GIT_")}
        self._ours = self._users | {"GIT_DIR": str(self._store), "GIT_INDEX_FILE": str(self._index)}
        self._held = contextlib.ExitStack()
        self._sources: list[Path] = []
        self._start = self._index

    async def open(self) -> bool:
        """Whether the index is one that an earlier turn left."""
        await self._hold_against_expiry()
        if not self._store.exists():
            await self._create()
        top, *sources = os.fsdecode((self._store / "sources").read_bytes()).split("\0")
        self._ours["GIT_WORK_TREE"] = top
        self._sources = list(map(Path, sources))
        self._start = self._store / f"start-{_stamp(self._sources)}"
        self._held.callback(self._index.unlink, missing_ok=True)
        if not (is_inherited := await _clone(self._start, self._index)):
            await self.start_afresh()
        return is_inherited

    async def start_afresh(self) -> None:
        """Take the user's index, and what the user's repository ignores."""
        index, exclude, *_ = self._sources
        for outdated in (self._index, *self._store.glob("start-*")):
            outdated.unlink(missing_ok=True)
        await trio.to_thread.run_sync(_copy_index, index, self._index)
        setting = ("config", "--path", "--default=", "core.excludesFile")
        named = os.fsdecode(await self._git(*setting, as_user=True)).rstrip("\n")
        files = filter(Path.is_file, (Path(self._ours["GIT_WORK_TREE"], named), exclude))
        draft = self._store / new_id()
        draft.write_bytes(b"\n".join(file.read_bytes() for file in files))
        draft.replace(self._store / "info/exclude")
        # Out of the index they count as untracked, and are stored as they are.
        if filtered := await self._git("ls-files", "-z", "--", ".", *_FILTERED, as_user=True):
            await self._git("update-index", "--force-remove", "-z", "--stdin", input=filtered)

    async def with_mixed_line_ends(self, sizes: Mapping[str, int]) -> set[str]:
        """Those of the files whose ends git has made all alike, so that it cannot give them back.

        Only a file that is not of its blob's size can be one, and only such files are read.
        """
        setting = await self._git("config", "--default=", "core.autocrlf", as_user=True)
        converted = () if setting.strip() not in (b"", b"false") else (_NOT_MARKED_AS_TEXT,)
        listed = await self._git("ls-files", "-z", "--stage", "--", ".", *converted, as_user=True)
        if not (ids := _ids_in(os.fsdecode(listed).split("\0"), sizes)):
            return set()
        stored = await self._git(
            "cat-file", "--batch-check=%(objectsize)", "--buffer", input=_as_lines(ids)
        )
        pairs = zip(ids, stored.splitlines(), strict=True)
        resized = {name for name, size in pairs if size != b"%d" % sizes[name]}
        rows = (row.partition("\t") for row in await self.list("--eol", among=resized))
        return {name for facts, _, name in rows if "w/mixed" in facts and name in resized}

    async def leave_index(self) -> None:
        """Let the next turn start from the index as it is now."""
        await _clone(self._index, self._start)

    def close(self) -> None:
        self._held.close()

    async def list(self, *options: str, among: Collection[str] | None = None) -> list[str]:
        """The rows of `git ls-files`. `among` only saves time: other names may come too."""
        if among is not None and not among:
            return []
        few = among if among and len(among) < 200 else ()  # a command line has its limits
        listed = await self._git("--literal-pathspecs", "ls-files", "-z", *options, "--", *few)
        return os.fsdecode(listed).replace("/\0", "\0").split("\0")[:-1]

    async def update(self, option: str, names: Collection[str]) -> None:
        if names:
            listed = os.fsencode("".join(f"{name}\0" for name in names))
            await self._git("update-index", option, "--replace", "-z", "--stdin", input=listed)

    async def contents(self, sizes: Mapping[str, int]) -> dict[str, bytes]:
        """The indexed bytes of files that had these sizes, for those that git can still give."""
        if not sizes:
            return {}
        ids = _ids_in(await self.list("--stage", among=sizes), sizes)
        blobs, position, found = await self._git("cat-file", "--batch", input=_as_lines(ids)), 0, {}
        for name, id in ids.items():
            start = blobs.index(b"\n", position) + 1
            if (length := blobs[position:start].split()[-1]) == b"missing":
                position = start
                continue
            position = start + int(length) + 1
            data = blobs[start : position - 1]
            if len(data) + data.count(b"\n") == sizes[name]:  # git stored CRLF as LF
                data = data.replace(b"\n", b"\r\n")
            elif len(data) != sizes[name]:  # a pointer of LFS
                data = await self._git("cat-file", "--filters", f"--path={name}", id, as_user=True)
            if len(data) == sizes[name]:
                found[name] = data
        return found

    async def _hold_against_expiry(self) -> None:
        lock = self._store.with_suffix(LOCK_SUFFIX)
        lock.parent.mkdir(parents=True, exist_ok=True)
        while True:
            held = self._held.enter_context(lock.open("ab"))
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
                if os.fstat(held.fileno()).st_nlink:
                    return lock.touch()
            held.close()
            await trio.sleep(0.02)  # the store is being removed

    async def _create(self) -> None:
        places = [word for name in ("objects", *_SOURCES) for word in ("--git-path", name)]
        facts = ("--show-object-format", "--show-cdup", *places)
        hashes, *paths = os.fsdecode(await self._git("rev-parse", *facts, as_user=True)).split("\n")
        top, objects, *sources = (Path(self._root, path).resolve() for path in paths[:-1])
        draft = self._store.with_suffix(f".{new_id()}")
        try:
            await trio.to_thread.run_sync(_lay_out, draft, objects, [top, *sources], hashes)
            with contextlib.suppress(OSError):  # another session was quicker
                draft.rename(self._store)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    async def _git(
        self, *arguments: str, input: bytes | None = None, as_user: bool = False
    ) -> bytes:
        output, errors = bytearray(), bytearray()
        environment = self._users if as_user else self._ours
        ended = await run_process(
            ["git", *arguments], self._root, environment, output.extend, errors.extend, input
        )
        if ended.status:
            raise MagentError(errors.decode(errors="replace").strip().removeprefix("fatal: "))
        return bytes(output)


def _ids_in(staged: list[str], names: Container[str]) -> dict[str, str]:
    rows = (row.partition("\t") for row in staged)
    return {name: entry.split()[1] for entry, _, name in rows if name in names}


def _as_lines(ids: Mapping[str, str]) -> bytes:
    return "".join(f"{id}\n" for id in ids.values()).encode()


def _lay_out(store: Path, objects: Path, sources: list[Path], hashes: str) -> None:
    for folder in ("objects/info", "refs", "info"):
        (store / folder).mkdir(parents=True)
    (store / "sources").write_bytes(b"\0".join(map(os.fsencode, sources)))
    (store / "HEAD").write_text("ref: refs/heads/undo\n")
    # Bytes are kept as they are, and nothing that the project configures runs.
    (store / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
    (store / "config").write_text(_CONFIG + (_SHA256 if hashes == "sha256" else ""))
    (store / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")


def _stamp(files: list[Path]) -> str:
    """Changes whenever one of them does."""
    found = (file.stat() for file in files if file.exists())
    facts = [(status.st_ino, status.st_size, status.st_mtime_ns) for status in found]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _copy_index(index: Path, target: Path) -> None:
    for part in index.parent.glob("sharedindex.*"):
        if not (target.parent / part.name).exists():
            shutil.copy2(part, target.parent)
    if index.exists():
        shutil.copy2(index, target)  # git needs its time, to spot files changed in that instant


async def _clone(index: Path, target: Path) -> bool:
    """Git replaces an index and never writes into one, so a hard link is as good as a copy."""
    draft = target.with_name(new_id())
    try:
        try:
            os.link(index, draft)
        except OSError:
            await trio.to_thread.run_sync(shutil.copy2, index, draft)
    except FileNotFoundError:
        return False
    draft.replace(target)
    draft.unlink(missing_ok=True)  # it stays if it and the target are one file
    return True
