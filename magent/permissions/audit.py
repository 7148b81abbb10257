"""The audit log: who was allowed what, and why. It holds no command, file content or result."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct

from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.content.text import valid_unicode

AuditEvent = Literal[
    "permission-decision",
    "approval-requested",
    "approval-resolved",
    "approval-dropped",
    "approval-cleared",
    "tool-call-start",
    "tool-call-end",
    "subagent-start",
    "subagent-stop",
    "grant-kept",
    "project-trusted",
    "project-forgotten",
]
Filter = Literal["event", "tool_name", "decision", "status", "agent", "session_id"]


class Record(Struct, frozen=True, omit_defaults=True):
    timestamp: str
    event: AuditEvent
    agent: str | None = None
    session_id: str | None = None  # of the session that the user talks to
    subagent_id: str | None = None
    turn_id: int | None = None
    call_id: str | None = None
    request_id: str | None = None  # joins a question to its answer
    scope: Literal["project", "global"] | None = None
    project_root: str | None = None
    tool_name: str | None = None
    perm_key: str | None = None
    decision: str | None = None
    decision_source: str | None = None
    status: str | None = None
    args_preview: dict[str, Any] | None = None
    result_length: int | None = None


def write(paths: Paths, settings: Settings, scope: Scope, event: AuditEvent, **fields: Any) -> None:
    """Append one line in one write, so that several processes can share a file."""
    if not settings.enable_audit_log:
        return
    fields["scope"] = "project" if scope.is_project else "global"
    fields["project_root"] = scope.root and valid_unicode(scope.root)
    seconds, milliseconds = divmod(time.time_ns() // 10**6, 1000)
    now = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
    line = msgspec.json.encode(Record(f"{now}.{milliseconds:03}Z", event, **fields)) + b"\n"
    path = f"{paths.state}/audit/{_file_name(now)}"
    try:
        try:
            _append(path, line)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            _append(path, line)
    except OSError:
        logging.getLogger(__name__).exception("could not write to the audit log")


class Auditor(Struct, frozen=True):
    """Writes the records of one turn."""

    paths: Paths
    settings: Settings
    scope: Scope
    agent: str
    session_id: str | None
    subagent_id: str | None
    turn_id: int

    def record(self, event: AuditEvent, **fields: Any) -> None:
        """`fields` are a Record's, and hold no content."""
        who = {
            name: getattr(self, name) for name in ("agent", "session_id", "subagent_id", "turn_id")
        }
        write(self.paths, self.settings, self.scope, event, **who | fields)


def read(paths: Paths, days: float, wanted: Mapping[Any, str]) -> Iterator[Record]:
    """The records of the last `days` whose fields are as `wanted`, newest first."""
    start = max(time.time() - days * 86_400, 0)
    since = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(start))
    for file in sorted((paths.state / "audit").glob("audit-*.jsonl"), reverse=True):
        if file.name < _file_name(since):
            return
        for line in reversed(file.read_bytes().split(b"\n")):
            try:
                # A write that was cut short leaves a fragment before the next record.
                record = msgspec.json.decode(line[line.rfind(b'{"timestamp"') :], type=Record)
            except (msgspec.DecodeError, UnicodeError):
                continue
            if record.timestamp >= since and all(
                getattr(record, k) == v for k, v in wanted.items()
            ):
                yield record


def _file_name(timestamp: str) -> str:
    return f"audit-{timestamp[:10].replace('-', '')}.jsonl"


def _append(path: str, line: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, line)
    finally:
        os.close(descriptor)
