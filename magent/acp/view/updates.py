"""Session events as ACP updates. No I/O."""

from typing import Any

from magent.acp.blocks import text_block
from magent.acp.view import permission_options
from magent.content.blocks import for_transcript
from magent.content.events import Approval, ContextMeasured, PlanChanged
from magent.content.markdown import fenced, fenced_parts
from magent.content.messages import UserMessage
from magent.content.text import shorten, unambiguous
from magent.content.tools import Diff
from magent.runtime.mail.answers import Menu

Json = dict[str, Any]

SHOWN_INPUT = 20_000  # Emacs takes quadratic time to receive a message
# agent-shell makes a regular expression of each text in a question, and Emacs refuses one of 32 KB.
_PART = 7_000


def chunk(kind: str, text: str, message_id: str) -> Json:
    return {"sessionUpdate": kind, "content": text_block(text), "messageId": message_id}


def user_chunk(message: UserMessage) -> Json | None:
    text = user_text(message)
    return {"sessionUpdate": "user_message_chunk", "content": text_block(text)} if text else None


def user_text(message: UserMessage) -> str:
    return shorten(" ".join(filter(None, map(for_transcript, message.blocks))), SHOWN_INPUT)


def plan(event: PlanChanged) -> Json:
    entries = [{"content": s.step, "status": s.status, "priority": "medium"} for s in event.steps]
    return {"sessionUpdate": "plan", "entries": entries}


def usage(event: ContextMeasured) -> Json:
    cost = {} if event.cost is None else {"cost": {"amount": event.cost, "currency": "USD"}}
    return {"sessionUpdate": "usage_update", "used": event.used, "size": event.size, **cost}


def permission_request(approval: Approval, call: Json) -> Json:
    """Nothing is cut here: the user must see all that they approve."""
    if approval.asker:
        call["title"] = f"{approval.asker}: {call['title']}"
    call["toolCallId"] = permission_options.asked_as(approval)
    call["content"] = [diff_block(diff, None) for diff in approval.diffs]
    detail, command = unambiguous(approval.detail), call.get("rawInput", {}).get("command")
    is_command = approval.use.kind == "execute" and isinstance(command, str)
    if is_command and f"{detail}\n".startswith(f"{command}\n"):
        # agent-shell shows a command in just this block, and leaves out an exact repeat.
        call["content"].append(content_block(fenced(command, "console")))
        detail = detail.removeprefix(command).lstrip("\n")
    if detail := f"{detail}\n\n{permission_options.what_they_grant(approval)}".strip("\n"):
        call["content"] += map(content_block, _in_parts(detail))
    return {"toolCall": call, "options": permission_options.options(approval)}


def _in_parts(detail: str) -> list[str]:
    """They are numbered, or agent-shell would leave out one that repeats another."""
    parts = fenced_parts(detail, _PART)
    if len(parts) == 1:
        return parts
    return [f"Part {number} of {len(parts)}\n\n{part}" for number, part in enumerate(parts, 1)]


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


def content_block(text: str) -> Json:
    return {"type": "content", "content": text_block(text)}


def diff_block(diff: Diff, budget: int | None) -> Json:
    old, new = diff.old, diff.new
    if budget:
        old, new = old and shorten(old, budget), shorten(new, budget)
    return {"type": "diff", "path": diff.path, "oldText": old, "newText": new}
