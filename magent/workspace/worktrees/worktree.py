"""A child agent's own git worktree.

Snapshots go to a private repository inside the worktree's own git folder, which borrows the
project's objects. So the project's repository gains no object, ref or commit, and its index,
branches and stash are never touched. Snapshots hold true bytes: no filter or conversion runs.
"""

import os
from collections.abc import Callable, Collection, Mapping
from typing import Self

import trio
from msgspec import Struct

from magent.config.errors import MagentError
from magent.workspace.protocol import Workspace

_MAX_OUTPUT = 32 * 2**20
_CLEANUP_SECONDS = 30

# Every script gets these, and its values as arguments. Hooks are the project's code.
_PRELUDE = r"""
top=$1 tree=$2; shift 2
git() { command git -c core.hooksPath=/dev/null -c core.quotePath=false "$@"; }
git_path() { git -C "$tree" rev-parse --path-format=absolute --git-path "$1"; }
make_private() (
  store=$(git_path magent)
  git init -q --bare --template= --object-format="$(git rev-parse --show-object-format)" "$store"
  mkdir -p "$store/info"
  echo '* -text -filter -ident -working-tree-encoding' >"$store/info/attributes"
  ! ignores=$(git config --path core.excludesFile) ||
    git config -f "$store/config" core.excludesFile "$ignores"
  git_path objects >"$store/objects/info/alternates"
  cp "$(git_path info/exclude)" "$(git_path index)" "$store" 2>/dev/null || :
  cp "$(git_path .)"/sharedindex.* "$store" 2>/dev/null || :
  [ ! -e "$store/exclude" ] || mv "$store/exclude" "$store/info"
)
privately_in() { export GIT_DIR=$(git_path magent) GIT_WORK_TREE=$1; cd "$1"; }
unfinished=${tree%/*/*}/unfinished-${tree##*/}  # is there while it is being made or removed
remove() {
  : >"$unfinished"
  rm -rf "$tree"
  git worktree remove --force --force "$tree" 2>/dev/null || :  # git may not list it
  git update-ref -d "refs/magent/worktrees/${tree##*/}"
  rm "$unfinished"
}
scratch_index() {
  export GIT_INDEX_FILE=$(mktemp -d)/index
  trap 'rm -rf "${GIT_INDEX_FILE%/*}"' EXIT
}
"""
_LOCATE = "git rev-parse --path-format=absolute --git-common-dir --show-toplevel --show-prefix"
_CREATE = """
head=$(git rev-parse --quiet --verify HEAD) || head=$(git -c user.name=Magent \
  -c user.email=magent@localhost commit-tree --no-gpg-sign -m Empty "$(git mktree </dev/null)")
mkdir -p -m 700 "${tree%/*}"
: >"$unfinished"
git worktree add --quiet --detach --no-checkout --force "$tree" "$head"  # git may still list it
cp "$(git rev-parse --git-dir)"/{index,sharedindex.*} "$(git_path .)" 2>/dev/null || :
make_private
(privately_in "$top"; git add --all -- . "${@:2}"; git add --renormalize --update)
privately_in "$tree"
git update-ref refs/base "$(git write-tree)"
git checkout-index --all --index
mkdir -p "$1"
rm "$unfinished"
"""
# A worktree from format 1 has no private repository, and its base is a ref of the project's.
_EXISTS = """
[ -d "$tree" ] && [ ! -e "$unfinished" ] || exit 0
if [ ! -d "$(git_path magent)" ]; then
  base=$(git rev-parse --verify "refs/magent/worktrees/${tree##*/}^{tree}")
  make_private; privately_in "$tree"; git update-ref refs/base "$base"
fi
echo yes
"""
_SNAPSHOT = """
privately_in "$tree"; index=$GIT_DIR/index; scratch_index
[ ! -e "$index" ] || cp -p "$index" "$GIT_INDEX_FILE"
git add --all; git write-tree
"""
_MERGE = """
privately_in "$top"; scratch_index
git read-tree refs/base
git diff-tree -r -z --name-only refs/base "$1" |
  while IFS= read -r -d '' name; do [ -d "$name" -a ! -L "$name" ] || printf '%s\\0' "$name"; done |
  git update-index --add --remove --replace -z --stdin
git write-tree
git diff-tree --binary refs/base "$1" | git apply --cached --3way --whitespace=nowarn
git write-tree
"""
_COMPARE = 'privately_in "$top"; git --literal-pathspecs diff-tree'
_DIFF = f'{_COMPARE} -p "$1" "$2" -- "${{@:3}}"'
_CHANGES = f'{_COMPARE} -r -z "$1" "$2"'
_BLOBS = """privately_in "$top"; printf '%s\\n' "$@" | git cat-file --batch='%(objectsize)'"""
_APPLY = f'{_COMPARE} --binary "$1" "$2" -- "${{@:3}}" | git apply --whitespace=nowarn'
_RENAMES = f'{_COMPARE} -r -z -M --diff-filter=R --name-status "$1" "$2"'
_MODES = 'cd "$top"; stat -c %a -- "$@" 2>/dev/null || stat -f %Lp -- "$@"'  # GNU, then BSD
_UNTRACKED = 'git -C "$top" ls-files -z --others --exclude-standard'
_IGNORED = 'git -C "$tree" ls-files -z --others --ignored --exclude-standard --directory'
_COPY_IGNORED = """
git --glob-pathspecs ls-files -z --others --ignored --exclude-standard -- "${@:2}" |
  tar --null -T - -cf - | tar -C "$1" -xpf -
"""
_HOLDS_REPOSITORY = 'find "$tree" -mindepth 2 -name .git -prune'
_REMOVE = '[ ! -d "${tree%/*}" ] || remove'
_NO_FILE, _PLAIN, _EXECUTABLE = "000000", "100644", "100755"


class TreeChange(Struct, frozen=True):
    """One name that differs between two trees, with git's modes and object ids."""

    old_mode: str
    new_mode: str
    old_id: str
    new_id: str
    letter: str

    @property
    def is_regular_file(self) -> bool:
        return {self.old_mode, self.new_mode} <= {_NO_FILE, _PLAIN, _EXECUTABLE}

    @property
    def chmod(self) -> str | None:
        """The argument that gives the file its new execute bit, if that changes."""
        was, becomes = self.old_mode == _EXECUTABLE, self.new_mode == _EXECUTABLE
        return None if was == becomes or self.letter == "D" else "+x" if becomes else "a-x"


class Worktree:
    """Made from the project as it is on disk, uncommitted changes included."""

    base = "refs/base"  # the tree that it began with

    def __init__(self, workspace: Workspace, environment: Mapping[str, str]) -> None:
        self._workspace, self._environment = workspace, environment
        self.top = ""  # the top of the project's own work tree
        self.path = ""
        self.root = ""  # what stands for the project's root, which may be below `path`

    @classmethod
    async def locate(cls, workspace: Workspace, environment: Mapping[str, str], name: str) -> Self:
        """The worktree called `name`, whether or not it exists."""
        self = cls(workspace, environment)
        try:
            git_folder, self.top, prefix, _ = (await self._run(_LOCATE)).split("\n")
        except MagentError as error:
            message = f"A worktree needs a git repository, and git 2.32 or newer. {error}"
            raise MagentError(message, error.code) from None
        self.path = f"{git_folder}/magent/worktrees/{name}"
        self.root = os.path.normpath(f"{self.path}/{prefix}")
        return self

    async def exists(self) -> bool:
        return bool(await self._run(_EXISTS))

    async def create(self, is_secret: Callable[[str], bool]) -> None:
        """Untracked secrets stay behind, or a commit in the worktree might take them along."""
        secrets = filter(is_secret, (await self._run(_UNTRACKED)).split("\0")[:-1])
        await self.clear_unfinished()
        try:
            await self._run(_CREATE, self.root, *(f":(exclude,literal){name}" for name in secrets))
        except BaseException:
            with trio.move_on_after(_CLEANUP_SECONDS, shield=True):
                await self._run(_REMOVE)
            raise

    async def clear_unfinished(self) -> None:
        """Remove what a killed Magent left half made or half removed, which holds no work."""
        await self._run('[ ! -e "$unfinished" ] || remove')

    async def snapshot(self) -> str:
        """The id of a git tree that holds the worktree's files."""
        return (await self._run(_SNAPSHOT)).strip()

    async def changed(self, old: str, new: str) -> dict[str, TreeChange]:
        """The files that differ between two trees, by their names relative to `top`."""
        fields = (await self._run(_CHANGES, old, new)).split("\0")[:-1]
        rows = zip(fields[1::2], fields[::2], strict=True)
        return {name: TreeChange(*facts.removeprefix(":").split()) for name, facts in rows}

    async def modes_of_renamed(self, old: str, new: str) -> dict[str, str]:
        """The mode that each renamed file now has in the project, by its new name."""
        fields = (await self._run(_RENAMES, old, new)).split("\0")[:-1]
        modes = (await self._run(_MODES, *fields[1::3])).split() if fields else []
        return dict(zip(fields[2::3], modes, strict=True))

    async def diff(self, old: str, new: str, *only: str) -> str:
        return await self._run(_DIFF, old, new, *only)

    async def blobs(self, ids: Collection[str]) -> dict[str, bytes]:
        """The bytes of each object. The id that stands for no file is left out."""
        wanted = [id for id in ids if id.strip("0")]
        output = os.fsencode(await self._run(_BLOBS, *wanted)) if wanted else b""
        found, position = {}, 0
        for id in wanted:
            start = output.index(b"\n", position) + 1
            position = start + int(output[position:start]) + 1
            found[id] = output[start : position - 1]
        return found

    async def ignored(self) -> list[str]:
        return (await self._run(_IGNORED)).split("\0")[:-1]

    async def copy_ignored(self, globs: Collection[str]) -> None:
        """Bring in the project's git-ignored files that match."""
        await self._run(_COPY_IGNORED, self.root, *globs)

    async def merge(self, theirs: str) -> tuple[str, str]:
        """Two trees: the project now, and with the changes from `base` to `theirs`.

        They are true to the project only in the files that `theirs` changes. No file is written.
        """
        try:
            ours, merged = (await self._run(_MERGE, theirs)).split()
        except MagentError as error:
            raise MagentError(
                "Nothing was applied, as these changes conflict with the project's. Make them "
                f"with edit_file instead. They are kept in {self.path}.\n{error}",
                "conflict",
            ) from None
        return ours, merged

    async def apply(self, ours: str, merged: str, *only: str) -> None:
        """Have git change these names in the project. It makes each anew, with a default mode."""
        await self._run(_APPLY, ours, merged, *only)

    async def chmod(self, mode: str, *names: str) -> None:
        await self._run('cd "$top"; chmod -- "$@"', mode, *names)

    async def remove_empty_folders(self, *names: str) -> None:
        await self._run('cd "$top"; rmdir -p -- "$@" || :', *names)

    async def remove_if_it_holds(self, tree: str) -> bool:
        """Remove it, unless it has anything that `tree` lacks. Ignored files do not count."""
        if await self.changed(tree, await self.snapshot()):
            return False
        if await self._run(_HOLDS_REPOSITORY):  # a snapshot has none of its contents
            return False
        await self._run(_REMOVE)
        return True

    async def remove_if_untouched(self) -> None:
        with trio.move_on_after(_CLEANUP_SECONDS, shield=True):
            if await self.exists() and not await self.ignored():
                await self.remove_if_it_holds(self.base)

    async def _run(self, script: str, *values: str) -> str:
        output, errors = bytearray(), bytearray()

        def collect(piece: bytes) -> None:
            output.extend(piece[: _MAX_OUTPUT + 1 - len(output)])

        shell = ["bash", "-e", "-o", "pipefail", "-c", _PRELUDE + script, "magent"]
        argv = [*shell, self.top, self.path, *values]
        ended = await self._workspace.run(argv, self._environment, collect, errors.extend)
        if ended.status:
            raise MagentError(errors.decode(errors="replace").strip() or "git failed.", "git")
        if len(output) > _MAX_OUTPUT:
            message = f"The changes in {self.path} are over 32 MB. Merge them there with git."
            raise MagentError(message, "too_large")
        return os.fsdecode(bytes(output))
