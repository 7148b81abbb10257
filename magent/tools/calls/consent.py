"""Gets a call its permission: from the rules if they give it, and otherwise from the user."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.events import Notice
from magent.content.tools import Diff
from magent.permissions.guards.places import CHANGING_KEYS
from magent.permissions.shell.commands import named_paths
from magent.permissions.shell.syntax import parse
from magent.permissions.verdict import GRANTED, Access, Verdict, of_all_parts
from magent.tools.calls.approvals import ask
from magent.tools.calls.auditing import audit_call, without_content
from magent.tools.calls.hooks import TurnHooks
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.tool import RawArguments, Tool


async def resolved(arguments: Any, context: TurnContext) -> Any:
    """The arguments with a real path, which is what the rules, the user and the tool all see."""
    real = {path: await context.workspace.resolve(path) for path in arguments.paths}
    return arguments.with_paths(real)


async def judge(tool: Tool[Any], arguments: Any, context: TurnContext) -> Verdict:
    if isinstance(arguments, RawArguments):
        return context.authority.verdict(Access(tool.key, tool=tool.name))
    if tool.key == "bash":
        return context.authority.verdict(await shell_access(arguments.command, context))
    path = getattr(arguments, "path", None)
    return context.authority.verdict(await path_access(tool.key, path, context))


async def path_access(key: str, path: str | None, context: TurnContext) -> Access:
    runs_later = await context.autorun.guard(path) if path and key in CHANGING_KEYS else None
    return Access(key, path, runs_later=runs_later)


async def shell_access(command: str, context: TurnContext) -> Access:
    if "\0" in command:
        raise MagentError("A command cannot hold a NUL character.", "invalid_arguments")
    line = await parse(command)
    return Access("bash", None, line, await named_paths(line, context.workspace))


async def authorize_call(
    tool: Tool[Any], arguments: Any, call: Call, hooks: TurnHooks
) -> tuple[Any, Call]:
    """What to run the tool with, its path resolved. Raises unless the call may run."""
    context = call.context
    try:
        arguments = await resolved(arguments, context)
    except (MagentError, OSError):
        source = "canonicalization-deny"
        audit_call(call, "permission-decision", decision="deny", decision_source=source)
        raise
    verdict = await judge(tool, arguments, context)
    _enforce(call, tool.key, verdict, without_content(arguments, context.workspace.root))
    await hooks.before_tool(tool, arguments, call)  # so that nobody is asked about a vetoed call
    if verdict.decision == "ask":
        diffs = await tool.preview(arguments, call) if tool.preview else ()
        detail = f"{tool.name} {arguments.path}" if diffs else _in_full(tool, arguments)
        await ask(call, _explained(detail, verdict), diffs, verdict.grants)
    if tool.key in ("grep", "glob") and (verdict.decision == "ask" or verdict is GRANTED):
        call = _with_approved_folder(call, arguments.path)
    return arguments, call


async def authorize(
    call: Call, accesses: Sequence[Access], detail: str, diffs: tuple[Diff, ...] = ()
) -> None:
    """For a running tool that turns out to need more. It asks at most once, for all of them."""
    if accesses:
        verdict = of_all_parts([call.context.authority.verdict(access) for access in accesses])
        _enforce(call, accesses[0].key, verdict, {"accesses": len(accesses)})
        if verdict.decision == "ask":
            await ask(call, _explained(detail, verdict), diffs, verdict.grants)


def _enforce(call: Call, key: str, verdict: Verdict, preview: dict[str, Any] | None = None) -> None:
    audit_call(
        call,
        "permission-decision",
        perm_key=key,
        decision=verdict.decision,
        decision_source=verdict.source,
        args_preview=preview,
    )
    if verdict.decision == "deny":
        raise MagentError(
            f"The rules for `{key}` forbid this ({verdict.reason}). "
            "Do not look for a way around them; tell the user if you need it.",
            "denied",
        )


def _explained(detail: str, verdict: Verdict) -> str:
    is_obvious = not verdict.is_specific and verdict.source != "unclear-command"
    return detail if is_obvious else f"{detail}\n\nWhy Magent asks: {verdict.reason}."


def warn_of_project(context: TurnContext) -> None:
    """Say once in a session, and again after a change, what is amiss with the project's files."""
    is_root = context.authority.grants.session_id == context.thread.id
    warning = is_root and context.authority.project.warning
    if warning and warning != context.thread.note("project-warning", str):
        context.thread.set_note("project-warning", warning)
        context.user.show(Notice(warning))


def _with_approved_folder(call: Call, folder: str) -> Call:
    """A search that the user let outside may show the ordinary files that it finds there."""
    if call.context.authority.may_show(folder):
        return call
    authority = replace(call.context.authority, approved_folder=folder)
    return replace(call, context=replace(call.context, authority=authority))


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
