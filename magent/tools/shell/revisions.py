"""The revisions of the files that a command prints, so that they can be edited without a read."""

import contextlib
import posixpath

from magent.config.errors import MagentError
from magent.permissions.shell.syntax import parse
from magent.tools.kit.context import TurnContext
from magent.workspace.revisions import short

_VIEWERS = ("cat", "sed", "head", "tail", "nl", "grep", "rg")
_MAX_NAMES = 20


async def viewed_files(command: str, context: TurnContext) -> dict[str, str]:
    """Their revisions, before the command runs. A word that names no file finds nothing."""
    folder, names = "", []
    for program, *words in (each.words for each in (await parse(command)).commands):
        if program == "cd":
            folder = posixpath.join(folder, words[-1] if words else "~")
        elif program in _VIEWERS:
            names += [posixpath.join(folder, word) for word in words if not word.startswith("-")]
    with contextlib.suppress(MagentError, OSError):  # the command will say what is wrong
        paths = [await context.workspace.resolve(name) for name in names[:_MAX_NAMES]]
        if readable := list(filter(context.authority.may_show, paths)):
            return await context.workspace.revisions(readable)
    return {}


async def unchanged_revisions(viewed: dict[str, str], context: TurnContext) -> str:
    """Lines to add to the output. Of a file that changed, nobody knows which text was printed."""
    now = {}
    with contextlib.suppress(MagentError, OSError):
        now = await context.workspace.revisions(list(viewed)) if viewed else {}
    return "".join(
        f"\n[{path.removeprefix(f'{context.workspace.root}/')} revision={short(revision)}]"
        for path, revision in viewed.items()
        if now.get(path) == revision
    )
