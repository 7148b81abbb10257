"""The revisions of the files that a command prints, so that they can be edited without a read."""

import contextlib

from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.permissions.shell.commands import named_paths
from magent.permissions.shell.syntax import parse
from magent.tools.kit.context import TurnContext
from magent.workspace.revisions import short

_VIEWERS = ("cat", "sed", "head", "tail", "nl", "grep", "rg")
_MAX_FILES = 20


async def viewed_revisions(command: str, context: TurnContext) -> str:
    """A line to add to its output. Call this first: a file that then changes must be stale."""
    line, workspace = await parse(command), context.workspace
    viewing = tuple(each for each in line.commands if each.words[0] in (*_VIEWERS, "cd"))
    if not viewing or not line.only_reads:
        return ""
    revisions = {}
    with contextlib.suppress(MagentError, OSError):  # the command will say what is wrong
        paths = await named_paths(replace(line, commands=viewing), workspace) or ()
        if readable := list(filter(context.authority.may_show, paths)):
            revisions = await workspace.revisions(readable)
    return "".join(
        f"\n[{path.removeprefix(f'{workspace.root}/')} revision={short(revision)}]"
        for path, revision in list(revisions.items())[:_MAX_FILES]
    )
