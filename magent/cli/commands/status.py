"""Show the daemon's live tree of sessions, turns, tool calls and jobs, and the space used."""

import argparse
import json
from typing import Any

from magent.cli import daemon
from magent.cli.asking import ask_daemon
from magent.config.paths import Paths, find_paths, space_used
from magent.content.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the tree as JSON")
    parser.add_argument("--quiet", action="store_true", help="only exit with 0 if a daemon runs")


def main(arguments: argparse.Namespace) -> int:
    paths = find_paths()
    if arguments.quiet:
        return 0 if paths.server.exists() and daemon.running(paths) else 1
    paths.prepare()
    space = _space(paths)
    in_words = ", ".join(f"{name} {size / 2**20:,.1f} MB" for name, size in space.items())
    footer = f"Space used in {paths.state}: {in_words}"
    if not (server := daemon.running(paths)):
        print("null" if arguments.json else printable(f"No daemon is running.\n{footer}"))
        return 1
    root = {
        "name": f"daemon {server['pid']}",
        "children": ask_daemon(server, "_magent/status")["tree"],
    }
    text = printable("\n".join([*_lines(root), footer]))
    print(json.dumps(root | {"space": space}) if arguments.json else text)
    return 0


def _space(paths: Paths) -> dict[str, int]:
    state = paths.state
    return {
        "total": space_used(state),
        "conversations": space_used(*state.glob(f"{paths.ledger.name}*")),
        "undo": space_used(state / "undo", *state.glob("sessions/*/undo")),
        "kept copies": space_used(state / "kept"),
    }


def _lines(node: dict[str, Any]) -> list[str]:
    lines = [node["name"]]
    for number, child in enumerate(node["children"], 1):
        branch, stem = ("└─ ", "   ") if number == len(node["children"]) else ("├─ ", "│  ")
        first, *rest = _lines(child)
        lines += [branch + first, *(stem + line for line in rest)]
    return lines
