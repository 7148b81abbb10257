"""Audit records for what happens in a turn."""

import hashlib
from typing import Any

from msgspec import Struct

from magent.content.messages import ToolUse
from magent.content.text import valid_unicode
from magent.permissions import audit as log
from magent.permissions.guards.places import is_within
from magent.tools.kit.context import Call, TurnContext

_KEPT_WHOLE = ("source", "operation", "agent", "job_id", "result_id")
_MAX_KEPT = 120


def audit_call(call: Call, event: log.AuditEvent, **fields: Any) -> None:
    audit_use(call.context, call.use, event, **fields)


def audit_use(context: TurnContext, use: ToolUse, event: log.AuditEvent, **fields: Any) -> None:
    context.audit.record(event, call_id=use.call.id, tool_name=use.call.name, **fields)


def without_content(arguments: Struct, root: str) -> dict[str, Any]:
    """Ids, numbers and project paths stay. Of other text there is only the length."""
    preview: dict[str, Any] = {}
    for name in arguments.__struct_fields__:
        match value := getattr(arguments, name):
            case str() if name == "path":
                preview[name] = _path(valid_unicode(value), root)
            case str() if name in _KEPT_WHOLE:
                preview[name] = value[:_MAX_KEPT]
            case str() | list() | tuple() | dict():
                preview[f"{name}_length"] = len(value)
            case int() | float():
                preview[name] = value
    return preview


def _path(path: str, root: str) -> str:
    if is_within(path, root):
        return f"$PROJECT{path.removeprefix(root)}"[:_MAX_KEPT]
    return f"sha256:{hashlib.sha256(path.encode()).hexdigest()[:16]}"
