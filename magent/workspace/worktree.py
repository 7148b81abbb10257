"""A child agent's own git worktree. The project's index, branches and stash are never touched."""

import os
from collections.abc import Mapping
from typing import Self

import trio

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace

_MAX_OUTPUT = 32 * 2**20
_CLEANUP_SECONDS = 30

# Every script gets these functions, and its values as arguments. Hooks are the project's code.
_PRELUDE = """
git() { command git -c core.hooksPath=/dev/null -c core.quotePath=false "$@"; }
scratch_index() {
  export GIT_INDEX_FILE=$(mktemp -d)/index
  trap 'rm -rf "${GIT_INDEX_FILE%/*}"' EXIT
}
snapshot() (
  set -e; cd "$1"
  index=$(git rev-parse --git-path index)
  scratch_index
  [ ! -e "$index" ] || cp -p "$index" "$GIT_INDEX_FILE"
  git add --all
  git write-tree
)
"""
_LOCATE = "git rev-parse --path-format=absolute --git-common-dir --show-toplevel --show-prefix"
_CREATE = """
tree=$(snapshot "$1")
head=$(git rev-parse --quiet --verify HEAD) || :
base=$(git -c user.name=Magent -c user.email=magent@localhost commit-tree --no-gpg-sign \
  -m "The project as a child agent found it" ${head:+-p "$head"} "$tree")
git update-ref "$3" "$base"
git worktree add --quiet --detach "$2" "$base"
"""
_MERGE = """
cd "$1"; scratch_index
git read-tree "$4"
git diff-tree --binary "$2" "$3" | git apply --cached --3way --whitespace=nowarn
git write-tree
"""
_APPLY = 'cd "$1"; git diff-tree --binary "$2" "$3" | git apply --whitespace=nowarn'
_DIFF = 'cd "$1"; git --literal-pathspecs diff-tree -p "$2" "$3" -- "${@:4}"'
_NAMES = 'git -C "$1" diff-tree -r -z --name-status "$2" "$3"'
_IGNORED = 'git -C "$1" ls-files -z --others --ignored --exclude-standard --directory'
_HOLDS_REPOSITORY = 'find "$1" -mindepth 2 -name .git -prune'
_REMOVE = '[ ! -d "$1" ] || git worktree remove --force --force "$1"; git update-ref -d "$2"'


class Worktree:
    """Made from the project as it is on disk, uncommitted changes included."""

    top: str  # the top of the project's own work tree
    path: str
    root: str  # what stands for the project's root, which may be below `path`

    def __init__(self, workspace: Workspace, environment: Mapping[str, str], name: str) -> None:
        self._workspace, self._environment = workspace, environment
        self.base = f"refs/magent/worktrees/{name}"

    @classmethod
    async def locate(cls, workspace: Workspace, environment: Mapping[str, str], name: str) -> Self:
        """The worktree called `name`, whether or not it exists."""
        self = cls(workspace, environment, name)
        try:
            git_folder, self.top, prefix, _ = (await self._run(_LOCATE)).split("\n")
        except MagentError as error:
            message = f"A worktree needs a git repository, and git 2.32 or newer. {error}"
            raise MagentError(message, error.code) from None
        self.path = f"{git_folder}/magent/worktrees/{name}"
        self.root = os.path.normpath(f"{self.path}/{prefix}")
        return self

    async def exists(self) -> bool:
        return bool(await self._run('[ ! -d "$1" ] || echo yes', self.path))

    async def create(self) -> None:
        try:
            await self._run(_CREATE, self.top, self.path, self.base)
            await self._run('mkdir -p "$1"', self.root)  # git keeps no empty folder
        except BaseException:
            with trio.move_on_after(_CLEANUP_SECONDS, shield=True):
                await self._run(_REMOVE, self.path, self.base)
            raise

    async def snapshot(self, folder: str | None = None) -> str:
        """The id of a git tree that holds the worktree's files, or those of `folder`."""
        return (await self._run('snapshot "$1"', folder or self.path)).strip()

    async def changed(self, old: str, new: str) -> dict[str, str]:
        """The files that differ between two trees, relative to `top`, with git's letter for how."""
        fields = (await self._run(_NAMES, self.top, old, new)).split("\0")[:-1]
        return dict(zip(fields[1::2], fields[::2], strict=True))

    async def diff(self, old: str, new: str, *only: str) -> str:
        return await self._run(_DIFF, self.top, old, new, *only)

    async def ignored(self) -> list[str]:
        return (await self._run(_IGNORED, self.path)).split("\0")[:-1]

    async def merge(self, theirs: str, ours: str) -> str:
        """The tree `ours` with the changes from `base` to `theirs`. No file is written."""
        try:
            return (await self._run(_MERGE, self.top, self.base, theirs, ours)).strip()
        except MagentError as error:
            raise MagentError(
                "Nothing was applied, as these changes conflict with the project's. Make them "
                f"with edit_file instead. They are kept in {self.path}.\n{error}",
                "conflict",
            ) from None

    async def apply(self, ours: str, merged: str) -> None:
        """Change the project's files, all or none."""
        with trio.CancelScope(shield=True, relative_deadline=_CLEANUP_SECONDS) as applying:
            await self._run(_APPLY, self.top, ours, merged)
        if applying.cancelled_caught:
            raise MagentError(f"git apply did not finish. The changes are kept in {self.path}.")

    async def remove_if_it_holds(self, tree: str) -> bool:
        """Remove it, unless it has anything that `tree` lacks. Ignored files do not count."""
        if await self.changed(tree, await self.snapshot()):
            return False
        if await self._run(_HOLDS_REPOSITORY, self.path):  # a snapshot has none of its contents
            return False
        await self._run(_REMOVE, self.path, self.base)
        return True

    async def remove_if_untouched(self) -> None:
        with trio.move_on_after(_CLEANUP_SECONDS, shield=True):
            if await self.exists() and not await self.ignored():
                await self.remove_if_it_holds(self.base)

    async def _run(self, script: str, *values: str) -> str:
        output, errors = bytearray(), bytearray()

        def collect(piece: bytes) -> None:
            output.extend(piece[: _MAX_OUTPUT + 1 - len(output)])

        argv = ["bash", "-e", "-o", "pipefail", "-c", _PRELUDE + script, "magent", *values]
        ended = await self._workspace.run(argv, self._environment, collect, errors.extend)
        if ended.status:
            raise MagentError(errors.decode(errors="replace").strip() or "git failed.", "git")
        if len(output) > _MAX_OUTPUT:
            message = f"The changes in {self.path} are over 32 MB. Merge them there with git."
            raise MagentError(message, "too_large")
        return os.fsdecode(bytes(output))
