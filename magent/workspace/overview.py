"""What git says of a local work tree, without running anything that the repository configures."""

import contextlib
import os
from collections.abc import Mapping

import trio
from msgspec import Struct

from magent.workspace.protocol import Workspace

_MAX_OUTPUT = 2**19
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}  # a partial clone would fetch
_STATUS = ("status", "--porcelain", "-z", "--branch", "--no-renames", "--ignore-submodules=all")


class GitOverview(Struct):
    """Names are relative to the workspace's root. What could not be learned stays empty."""

    branch: str = ""
    changes: list[tuple[str, str]] | None = None  # each a status, such as `M`, and a name
    tracked: list[str] = []


async def look(workspace: Workspace, environment: Mapping[str, str], into: GitOverview) -> None:
    """It fills in `into` bit by bit, so that a caller who gives up keeps what was quick."""
    environment = {k: v for k, v in environment.items() if not k.startswith("GIT_")} | _OFFLINE

    async def git(*arguments: str) -> list[str] | None:
        """The rows of its output. None if it failed, or had too much to say."""
        output = bytearray()
        with trio.CancelScope() as scope, contextlib.suppress(OSError):

            def take(data: bytes) -> None:
                output.extend(data)
                if len(output) > _MAX_OUTPUT:
                    scope.cancel()

            argv = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", *arguments]
            ended = await workspace.run(argv, environment, take, lambda _: None)
            if not ended.status and not scope.cancel_called:
                return os.fsdecode(bytes(output)).split("\0")[:-1]
        return None

    async def list_files() -> None:
        into.tracked = await git("ls-files", "-z") or []

    async with trio.open_nursery() as nursery:
        nursery.start_soon(list_files)
        keys = await git("config", "-z", "--name-only", "--list")
        filters = [key for key in keys or () if key.startswith("filter.")]
        if keys is None or any("=" in key for key in filters):  # -c could not switch that one off
            return
        blanked = (word for key in filters for word in ("-c", f"{key}="))
        if rows := await git(*blanked, *_STATUS, "--", "."):
            prefix = _below_top(workspace.root)
            into.branch = rows[0].removeprefix("## ")
            into.changes = [(row[:2].strip(), row[3:].removeprefix(prefix)) for row in rows[1:]]


def _below_top(root: str) -> str:
    """What git's status puts before each name, when `root` is only a part of the work tree."""
    top = root
    while top != "/" and not os.path.exists(f"{top}/.git"):
        top = os.path.dirname(top)
    return f"{root}/".removeprefix(os.path.join(top, ""))
