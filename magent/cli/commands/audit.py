"""Print the audit log: what was allowed, asked and refused, and why. The newest comes last."""

import argparse
import itertools
import json
import sys

import msgspec

from magent.config.errors import SettingsError
from magent.config.paths import find_paths
from magent.content.text import printable
from magent.permissions import audit

_FILTERS = {
    "event": "event",
    "tool_name": "tool",
    "decision": "decision",
    "status": "status",
    "agent": "agent",
    "session_id": "session",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--days", type=float, default=1, help="how far back to look (1)")
    parser.add_argument("--limit", type=int, default=200, help="the most records to print (200)")
    for field, name in _FILTERS.items():
        parser.add_argument(f"--{name}", dest=field, metavar="X", help=f"only this {name}")
    parser.add_argument("--json", action="store_true", help="print whole records, one a line")


def main(arguments: argparse.Namespace) -> int:
    if not (arguments.days > 0 and arguments.limit > 0):
        raise SettingsError("--days and --limit must be above zero.")
    wanted = {field: value for field in _FILTERS if (value := getattr(arguments, field))}
    records = audit.read(find_paths(), arguments.days, wanted)
    for record in reversed(list(itertools.islice(records, min(arguments.limit, sys.maxsize)))):
        if arguments.json:
            print(json.dumps(msgspec.to_builtins(record)))
            continue
        who = f"{record.session_id or '':12}  {record.agent or '':8} {record.tool_name or '':16}"
        path = (record.args_preview or {}).get("path")
        what = " ".join(
            filter(None, (record.decision, record.decision_source, record.status, path))
        )
        print(printable(f"{record.timestamp[:19]}Z  {record.event:19}  {who} {what}".rstrip()))
    return 0
