"""A git index and object store of our own, over the user's work tree.

The index starts as a copy of the user's and borrows the user's objects, so bringing it up to date
costs about as much as `git status`. The user's repository is only ever read.
"""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from magent.config.errors import MagentError
from magent.workspace.process import run_process

_CONFIG = "[core]\nfsmonitor = false\nignoreStat = false\nfsync = none\ncompression = 1\n"
_SHA256 = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"


class PrivateRepository:
    """Names are relative to `root`, which may lie below the top of the work tree."""

    def __init__(self, root: str, store: Path, environment: Mapping[str, str]) -> None:
        self._root, self._store = root, store
        self._users = {k: v for k, v in environment.items() if not k.startswith("GIT_")}
        self._ours = self._users | {"GIT_DIR": str(store)}

    async def open(self) -> None:
        if not self._store.exists():
            await self._create()
        self._ours["GIT_WORK_TREE"] = os.fsdecode((self._store / "top").read_bytes())
        (self._store / "index.lock").unlink(missing_ok=True)  # left by a cancelled turn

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
        rows = (row.partition("\t") for row in await self.list("--stage", among=sizes))
        ids = {name: entry.split()[1] for entry, _, name in rows if name in sizes}
        wanted = "".join(f"{id}\n" for id in ids.values()).encode()
        blobs, position, found = await self._git("cat-file", "--batch", input=wanted), 0, {}
        for name, id in ids.items():
            start = blobs.index(b"\n", position) + 1
            if (length := blobs[position:start].split()[-1]) == b"missing":
                position = start
                continue
            position = start + int(length) + 1
            data = blobs[start : position - 1]
            if len(data) != sizes[name]:  # the user's git stored it converted, as for CRLF
                data = await self._git("cat-file", "--filters", f"--path={name}", id, as_user=True)
            if len(data) == sizes[name]:
                found[name] = data
        return found

    async def _create(self) -> None:
        places = [f for name in ("index", "objects", "info/exclude") for f in ("--git-path", name)]
        facts = ("--show-object-format", "--show-cdup", *places)
        hashes, *paths = os.fsdecode(await self._git("rev-parse", *facts, as_user=True)).split("\n")
        top, index, objects, exclude = (Path(self._root, path).resolve() for path in paths[:4])
        draft = self._store.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        for folder in ("objects/info", "refs", "info"):
            (draft / folder).mkdir(parents=True)
        (draft / "top").write_bytes(os.fsencode(top))
        (draft / "HEAD").write_text("ref: refs/heads/undo\n")
        # Bytes are kept as they are, and nothing that the project configures runs.
        (draft / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
        (draft / "config").write_text(_CONFIG + (_SHA256 if hashes == "sha256" else ""))
        (draft / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        if exclude.exists():
            shutil.copy(exclude, draft / "info/exclude")
        for source in filter(Path.exists, (index, *index.parent.glob("sharedindex.*"))):
            shutil.copy2(source, draft)  # git needs its time, to spot files changed in that instant
        draft.rename(self._store)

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
