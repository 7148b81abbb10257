"""What a call wants, in the terms that the rules judge."""

from collections.abc import Mapping
from typing import Any

from magent.config.errors import MagentError
from magent.content.credentials import Masker
from magent.permissions.authority import Authority
from magent.permissions.guards.autorun import AutorunPlaces
from magent.permissions.guards.places import CHANGING_KEYS
from magent.permissions.shell.site import Site
from magent.permissions.shell.survey import survey
from magent.permissions.shell.syntax import parse
from magent.permissions.verdict import Access, Verdict
from magent.tools.kit.context import TurnContext
from magent.tools.kit.tool import RawArguments, Tool
from magent.workspace.protocol import Workspace


async def resolved(arguments: Any, context: TurnContext) -> Any:
    """The arguments with a real path, which is what the rules, the user and the tool all see."""
    real = {path: await context.workspace.resolve(path) for path in arguments.paths}
    return arguments.with_paths(real)


async def access_of(tool: Tool[Any], arguments: Any, context: TurnContext) -> Access:
    if isinstance(arguments, RawArguments):
        return Access(tool.key, tool=tool.name)
    if tool.key == "bash":
        return await shell_access(arguments.command, context)
    return await path_access(tool.key, getattr(arguments, "path", None), context)


async def judge(tool: Tool[Any], arguments: Any, context: TurnContext) -> Verdict:
    return context.authority.verdict(await access_of(tool, arguments, context))


async def path_access(key: str, path: str | None, context: TurnContext) -> Access:
    runs_later = await context.autorun.guard(path) if path and key in CHANGING_KEYS else None
    return Access(key, path, runs_later=runs_later)


async def shell_access(command: str, context: TurnContext) -> Access:
    if "\0" in command:
        raise MagentError("A command cannot hold a NUL character.", "invalid_arguments")
    site = site_of(
        context.authority, context.workspace, context.environment, context.autorun, context.masker
    )
    return Access("bash", line=await survey(await parse(command), site))


def site_of(
    authority: Authority,
    workspace: Workspace,
    environment: Mapping[str, str],
    autorun: AutorunPlaces,
    masker: Masker,
) -> Site:
    def allows(key: str, path: str) -> bool:
        return authority.verdict(Access(key, path)).decision == "allow"

    could_hide = any(rule.decision != "allow" for rule in authority.patterns("read"))
    hides = authority.hides if could_hide else None
    runs_anything = authority.verdict(Access("bash")).decision == "allow"
    return Site(
        workspace, environment, allows, hides, None if runs_anything else masker, autorun.guard
    )
