"""What `magent sessions` prints: the rows of the list in Emacs."""

import json
import time

import msgspec

from magent.cli import daemon
from magent.cli.asking import ask_daemon
from magent.config.paths import Paths
from magent.content.text import printable
from magent.ledger.model import Header
from magent.ledger.store import Store
from magent.runtime.overview.board import Board
from magent.runtime.overview.rows import BoardRow, Overview


def rows(paths: Paths, store: Store, directory: str | None) -> list[BoardRow]:
    """Newest first. A running daemon is asked about the sessions that it has open."""
    server = daemon.running(paths)
    answer = ask_daemon(server, "_magent/board/open")["rows"] if server else []
    live = {row.session: row for row in msgspec.convert(answer, list[BoardRow])}
    stored = Overview(paths, store, Board())
    every = (live.get(header.id) or stored.row(header.id) for header in store.headers(directory))
    return list(filter(None, every))


def as_json(row: BoardRow) -> str:
    return json.dumps(msgspec.to_builtins(row))


def as_text(row: BoardRow, with_project: bool) -> str:
    title = f"{row.title}  ({row.project})" if with_project else row.title
    doing = f"  [{row.activity}]" if row.state in ("waiting", "working") else ""
    state = "failed" if row.failed else row.state
    return printable(f"{row.session}  {_when(row.time)}  {state:7}  {title}{doing}")


def found(header: Header, snippet: str, with_project: bool) -> str:
    title = f"{header.title}  ({header.scope.directory})" if with_project else header.title
    return printable(f"{header.id}  {_when(header.updated_at)}  {title}\n    {snippet}")


def _when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
