"""Gets a call its permission: from the rules if they give it, and otherwise from the user."""

import dataclasses
from typing import Any

import msgspec
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.permissions.verdict import Access, Verdict
from magent.tools.approvals import ask
from magent.tools.context import Call, TurnContext
from magent.tools.tool import RawArguments, Tool


async def resolved(arguments: Any, context: TurnContext) -> Any:
    """The arguments with a real path, which is what the rules, the user and the tool all see."""
    if (path := getattr(arguments, "path", None)) is None:
        return arguments
    return replace(arguments, path=await context.workspace.resolve(path))


async def judge(tool: Tool[Any], arguments: Any, context: TurnContext) -> Verdict:
    if tool.key != "bash":
        return context.authority.verdict(Access(tool.key, getattr(arguments, "path", None)))
    from magent.permissions import commands

    if "\0" in arguments.command:
        raise MagentError("A command cannot hold a NUL character.", "invalid_arguments")
    line = await commands.parse(arguments.command)
    named_paths = await commands.named_paths(line, context.workspace)
    return context.authority.verdict(Access("bash", None, line, named_paths))


def refusal(tool: Tool[Any], arguments: Any, verdict: Verdict) -> MagentError:
    what = getattr(arguments, "path", None) or "this call"
    return MagentError(
        f"The rules for `{tool.key}` forbid {what} ({verdict.reason}). "
        "Do not look for a way around them; tell the user if you need it.",
        "denied",
    )


async def ask_user(tool: Tool[Any], arguments: Any, call: Call, verdict: Verdict) -> None:
    """Show the whole of what would happen. Raises unless the user agrees."""
    diffs = await tool.preview(arguments, call) if tool.preview else ()
    detail = f"{tool.name} {arguments.path}" if diffs else _in_full(tool, arguments)
    if verdict.is_specific or verdict.source == "unclear-command":
        detail += f"\n\nAsking because {verdict.reason}."
    await ask(call, detail, diffs, verdict.grants)


def with_searchable(call: Call, folder: str) -> Call:
    """A search that may look in `folder` may also show the ordinary files that it finds there."""
    authority = dataclasses.replace(call.context.authority, approved_folder=folder)
    return dataclasses.replace(call, context=dataclasses.replace(call.context, authority=authority))


def _in_full(tool: Tool[Any], arguments: Any) -> str:
    if isinstance(arguments, RawArguments):
        text = msgspec.json.format(msgspec.json.encode(arguments.values)).decode()
        return f"{tool.name} {text}"
    values = {
        field.name: value
        for field in msgspec.structs.fields(arguments)
        if (value := getattr(arguments, field.name)) != field.default and field.name != "reason"
    }
    code = values.pop(tool.subject or "", None) if tool.kind == "execute" else None
    return "\n".join([code or tool.name, *(f"{name}: {value}" for name, value in values.items())])
