"""List, search, show, fork and delete stored sessions."""

import argparse
import contextlib
import sys

from magent.cli import session_list
from magent.config.paths import find_paths
from magent.config.scope import current_folder, find_scope
from magent.ledger import archive
from magent.ledger.export import export_stored
from magent.ledger.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(verb="list", all=False, json=False)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB")
    listing = verbs.add_parser("list", help="this project's sessions, newest first (the default)")
    search = verbs.add_parser("search", help="sessions that hold every word")
    search.add_argument("words", nargs="+", metavar="WORD")
    for verb in (listing, search):
        verb.add_argument("--all", action="store_true", help="look in every project")
    listing.add_argument("--json", action="store_true", help="print a JSON object for each")
    show = verbs.add_parser("show", aliases=["export"], help="print a session")
    show.add_argument("--format", choices=["markdown", "org", "json"], default="markdown")
    fork = verbs.add_parser("fork", help="copy a session, and print the copy's id")
    fork.add_argument("--turn", type=int, metavar="N", help="the last turn to keep")
    delete = verbs.add_parser("delete", help="remove a session and all its files")
    for verb in (show, fork, delete):
        verb.add_argument("id", metavar="ID")


def main(arguments: argparse.Namespace) -> int:
    paths = find_paths()
    paths.prepare()
    directory = None if arguments.all else find_scope(current_folder()).directory
    with contextlib.closing(Store(paths.ledger)) as store:
        if store.notice:
            print(f"magent: {store.notice}", file=sys.stderr)
        match arguments.verb:
            case "show" | "export":
                sys.stdout.write(export_stored(store, arguments.id, arguments.format))
            case "fork":
                print(archive.fork(store, paths, arguments.id, arguments.turn).id)
            case "delete":
                archive.delete(store, paths, arguments.id)
            case "search":
                found = list(archive.search(store, " ".join(arguments.words), directory))
                for header, snippet in found:
                    print(session_list.found(header, snippet, arguments.all))
                return 0 if found else 1
            case _:
                for row in session_list.rows(paths, store, directory):
                    print(
                        session_list.as_json(row)
                        if arguments.json
                        else session_list.as_text(row, arguments.all)
                    )
    return 0
