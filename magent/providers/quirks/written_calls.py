"""Notices a tool call that arrived as text, because the server did not parse it."""

import re
from collections.abc import Collection

import msgspec

from magent.content.messages import AssistantMessage

# How the open models' templates begin a call. \uff5c is DeepSeek's wide bar.
_MARKUP = (
    r"<(\w+:)?tool_call>|<function[=_]|<invoke name=|\[TOOL_(CALLS|REQUEST)\]"
    r"|<[|\uff5c](tool.call|python_tag|DSML)|to=functions\."
)
_QUOTED = r"(?ms)^ *(```|~~~).*?^ *\1|`[^`\n]*`"
_ONLY_A_FENCE = r"(?s)```\w*\n((?:(?!```).)*)```"


def written_call(reply: AssistantMessage, tools: Collection[str]) -> str | None:
    """The tool that `reply` tries to call in its text. A call that it only quotes is not one."""
    text = reply.text.strip()
    if reply.calls or reply.ending != "stop" or not any(tool in text for tool in tools):
        return None
    if fenced := re.fullmatch(_ONLY_A_FENCE, text):
        text = fenced[1].strip()
    unquoted = re.sub(_QUOTED, "", text)
    if markup := re.search(_MARKUP, unquoted):
        words = re.findall(r"[\w-]+", unquoted[markup.start() : markup.end() + 300])
        return next((word for word in words if word in tools), None)
    return _json_call(text, tools) if text.startswith(("{", "[")) else None


def _json_call(text: str, tools: Collection[str]) -> str | None:
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None
    match value[0] if isinstance(value, list) and value else value:
        case {"name": str(name), **rest} | {"function": {"name": str(name), **rest}}:
            is_call = "description" not in rest and rest.keys() & {"arguments", "parameters"}
            return name if is_call and name in tools else None
    return None
