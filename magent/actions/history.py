"""Isolated sessions as their list and their viewer show them."""

import shlex
from typing import Any

from magent.actions.isolated import NOTE, ActionRecord, Status
from magent.config.errors import MagentError
from magent.content.messages import StepRecord, ToolUse
from magent.content.text import one_line, plain_output, shorten
from magent.ledger.lock import writer_lock
from magent.ledger.model import Header, Item
from magent.runtime.runtime import Runtime

LISTED = 200
_SHOWN_ENTRIES = 200
_SHOWN_DETAIL = 4_000
_SHOWN_RESULT = 500_000


def list_runs(runtime: Runtime) -> list[dict[str, Any]]:
    headers = runtime.store.headers(kind="action", limit=LISTED)
    return [_row(runtime, header, run) for header in headers if (run := _run(runtime, header.id))]


def describe_run(runtime: Runtime, session_id: str) -> dict[str, Any]:
    header, run = runtime.store.header(session_id), _run(runtime, session_id)
    if not run:
        raise MagentError(f"Session {session_id} is a chat, not an Action's.", "not_found")
    items = [item for turn in runtime.store.turns(session_id) for item in turn.items]
    entries = filter(None, map(_entry, sorted(items, key=lambda item: item.id)))
    return _row(runtime, header, run) | {
        "result": plain_output(shorten(run.result, _SHOWN_RESULT // 2, _SHOWN_RESULT // 2)),
        "activity": list(entries)[-_SHOWN_ENTRIES:],
    }


def _run(runtime: Runtime, session_id: str) -> ActionRecord | None:
    return runtime.store.note(session_id, NOTE, ActionRecord)


def _row(runtime: Runtime, header: Header, run: ActionRecord) -> dict[str, Any]:
    return {
        "id": header.id,
        "action": run.action,
        "status": _status(runtime, header.id, run),
        "title": one_line(header.title, 80),
        "scope": header.scope.root or "global",
        "parent": header.parent_id,
        "started": header.created_at,
    }


def _status(runtime: Runtime, session_id: str, run: ActionRecord) -> Status:
    """A session that says it is running, yet has no writer, died with its process."""
    if run.status != "running":
        return run.status
    try:
        with writer_lock(runtime.paths.state, session_id):
            return "cancelled"
    except MagentError:
        return "running"


def _entry(item: Item) -> dict[str, str] | None:
    match item.body:
        case StepRecord(label, _, details):
            lines = (_detail(name, value) for name, value in details.items() if value or value == 0)
            detail = "\n".join(lines)
        case ToolUse(_, label, _, result):
            detail = result.text if result else ""
        case _:
            return None
    shown = plain_output(shorten(detail, _SHOWN_DETAIL // 2, _SHOWN_DETAIL // 2))
    return {"label": one_line(label, 100), "status": item.status, "detail": shown}


def _detail(name: str, value: object) -> str:
    text = shlex.join(value) if isinstance(value, list) else str(value).rstrip()
    return f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"
