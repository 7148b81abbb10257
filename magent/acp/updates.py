"""Session events as ACP updates. No I/O."""

from typing import Any

import msgspec

from magent.acp import permission_options
from magent.acp.blocks import text_block
from magent.content.blocks import for_transcript
from magent.content.events import Approval, ContextMeasured, PlanChanged, ToolChanged
from magent.content.markdown import fenced
from magent.content.messages import ToolUse, UserMessage
from magent.content.text import printable, shorten, unambiguous
from magent.content.tools import Diff
from magent.runtime.mail.answers import Menu

Json = dict[str, Any]

# Emacs takes quadratic time to receive a message, and draws long lines slowly.
_SHOWN_RESULT = 4_000
_SHOWN_DIFFS = 60_000
_SHOWN_INPUT = 20_000

_STATUSES = {"in-progress": "in_progress", "cancelled": "failed"}


def chunk(kind: str, text: str, message_id: str) -> Json:
    return {"sessionUpdate": kind, "content": text_block(text), "messageId": message_id}


def user_chunk(message: UserMessage) -> Json | None:
    text = " ".join(filter(None, map(for_transcript, message.blocks)))
    content = text_block(shorten(text, _SHOWN_INPUT))
    return {"sessionUpdate": "user_message_chunk", "content": content} if text else None


def tool_update(event: ToolChanged, was_watched: bool) -> Json:
    use = event.use
    update: Json = {"sessionUpdate": "tool_call_update", "toolCallId": use.call.id}
    if event.is_new:
        update = {"sessionUpdate": "tool_call", **_identity(use)}
    update["status"] = _STATUSES.get(event.status, event.status)
    if result := use.result:
        budget = _SHOWN_DIFFS // max(2 * len(result.diffs), 1)
        shown = shorten(result.text, _SHOWN_RESULT // 2, _SHOWN_RESULT // 2)
        if was_watched and shown == result.text:  # the user has seen all but how it ended
            shown = shown.rpartition("\n")[2] if result.error else ""
        # Clients draw content as Markdown. agent-shell fences a read's by itself.
        text = printable(shown) if use.kind == "read" else shown and fenced(printable(shown))
        update["content"] = [_diff(diff, budget) for diff in result.diffs] or [_content(text)]
    return update


def tool_output(call_id: str, text: str) -> Json:
    shown = shorten(text, 0, _SHOWN_RESULT)
    output = {"terminal_output": {"terminal_id": call_id, "data": shown}}
    return {"sessionUpdate": "tool_call_update", "toolCallId": call_id, "_meta": output}


def plan(event: PlanChanged) -> Json:
    entries = [{"content": s.step, "status": s.status, "priority": "medium"} for s in event.steps]
    return {"sessionUpdate": "plan", "entries": entries}


def usage(event: ContextMeasured) -> Json:
    cost = {} if event.cost is None else {"cost": {"amount": event.cost, "currency": "USD"}}
    return {"sessionUpdate": "usage_update", "used": event.used, "size": event.size, **cost}


def permission_request(approval: Approval) -> Json:
    """Nothing is cut here: the user must see all that they approve."""
    call = _identity(approval.use)
    if approval.asker:
        call["title"] = f"{approval.asker}: {call['title']}"
    call["content"] = [_diff(diff, None) for diff in approval.diffs]
    detail, command = unambiguous(approval.detail), call.get("rawInput", {}).get("command")
    is_command = approval.use.kind == "execute" and isinstance(command, str)
    if is_command and f"{detail}\n".startswith(f"{command}\n"):
        # agent-shell shows a command in just this block, and leaves out an exact repeat.
        call["content"].append(_content(fenced(command, "console")))
        detail = detail.removeprefix(command).lstrip("\n")
    if detail := f"{detail}\n\n{permission_options.what_they_grant(approval)}".strip("\n"):
        call["content"].append(_content(fenced(detail)))
    return {"toolCall": call, "options": permission_options.options(approval)}


def session_menus(menus: list[Menu]) -> Json:
    described: Json = {"configOptions": [_config_option(menu) for menu in menus]}
    for menu in menus:
        if menu.category == "mode":
            modes = [
                {"id": mode.value, "name": mode.name, "description": mode.description}
                for mode in menu.choices
            ]
            described["modes"] = {"currentModeId": menu.current, "availableModes": modes}
    return described


def commands_update(commands: dict[str, str]) -> Json:
    listed = [{"name": name, "description": text or name} for name, text in commands.items()]
    return {"sessionUpdate": "available_commands_update", "availableCommands": listed}


def _config_option(menu: Menu) -> Json:
    return {
        "type": "select",
        "id": menu.id,
        "name": menu.name,
        "category": menu.category,
        "currentValue": menu.current,
        "options": menu.choices,
    }


def _identity(use: ToolUse) -> Json:
    identity: Json = {"toolCallId": use.call.id, "title": use.title, "kind": use.kind}
    if use.kind in ("execute", "other") and len(use.call.arguments) <= _SHOWN_INPUT:
        try:
            arguments = msgspec.json.decode(use.call.arguments, type=Json)
        except (msgspec.DecodeError, RecursionError):
            return identity
        if reason := arguments.pop("reason", None):
            arguments["description"] = reason
        identity["rawInput"] = {
            name: printable(value) if isinstance(value, str) else value
            for name, value in arguments.items()
        }
    return identity


def _content(text: str) -> Json:
    return {"type": "content", "content": text_block(text)}


def _diff(diff: Diff, budget: int | None) -> Json:
    old, new = diff.old, diff.new
    if budget:
        old, new = old and shorten(old, budget), shorten(new, budget)
    return {"type": "diff", "path": diff.path, "oldText": old, "newText": new}
