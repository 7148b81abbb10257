"""The places in a project that this machine runs unasked, and that no name gives away."""

import os
import posixpath
from collections.abc import Mapping

from magent.permissions.guards.places import Guard, is_within
from magent.permissions.patterns import folded
from magent.workspace.protocol import Workspace

# Prints pairs: what a place is, and its real path, which is relative if it is in the project.
_SURVEY = r"""
here=$(pwd -P)
say() { real=$(readlink -f -- "$2") || real=$2; printf '%s\0%s\0' "$1" "${real#"$here"/}"; }
if hooks=$(git rev-parse --git-path hooks); then
  say "git's hooks" "$hooks"
  for file in "$hooks"/*; do [ ! -L "$file" ] || say "git's hooks" "$file"; done
  top=$(git rev-parse --show-cdup)
  git config -z --list --name-only --show-origin | while read -r -d '' origin && read -r -d '' _; do
    case $origin in "$last") ;; file:/*) say "git's settings" "${origin#file:}" ;;
      file:*) say "git's settings" "$top${origin#file:}" ;; esac
    last=$origin
  done
fi
for mark in {.,}*/{pyvenv.cfg,conda-meta}; do
  [ ! -e "$mark" ] || say "installed packages" "${mark%/*}"
done
IFS=:; for folder in $PATH; do
  case $folder in "$PWD"/?*) say "the programs on PATH" "$folder" ;; esac
done
"""


class AutorunPlaces:
    """Found when the first change needs them, and again after each command."""

    def __init__(self, workspace: Workspace, environment: Mapping[str, str]) -> None:
        self._workspace, self._environment = workspace, environment
        self._places: dict[str, str] | None = None

    def forget(self) -> None:
        self._places = None

    async def guard(self, path: str) -> Guard | None:
        places = self._places = await self._survey() if self._places is None else self._places
        for place, what in places.items():
            if is_within(folded(path), place):
                return Guard("ask", f"it is among {what}", posixpath.basename(place))
        return None

    async def _survey(self) -> dict[str, str]:
        workspace, output = self._workspace, bytearray()
        await workspace.run(
            ["bash", "-c", _SURVEY], self._environment, output.extend, lambda _: None
        )
        fields = os.fsdecode(bytes(output)).split("\0")
        return {
            folded(posixpath.normpath(posixpath.join(workspace.root, place))): what
            for what, place in zip(fields[::2], fields[1::2], strict=False)
        }
