"""List, keep or revoke what is always allowed in the current folder's project.

`magent grants` numbers them. `keep` moves a session's grants to its project.
"""

import argparse
import contextlib

from magent.config.paths import find_paths
from magent.config.scope import current_folder, find_scope
from magent.config.settings import SettingsFile
from magent.ledger.lock import writer_lock
from magent.ledger.store import Store
from magent.ledger.thread import Thread
from magent.permissions.grants import Grants
from magent.permissions.managing import carry_out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("verb", nargs="?", choices=("list", "keep", "revoke"), default="list")
    parser.add_argument("numbers", nargs="*", metavar="N", help="numbers from the list, or all")
    parser.add_argument("--session", metavar="ID", help="include that session's own grants")


def main(arguments: argparse.Namespace) -> int:
    paths = find_paths()
    paths.prepare()
    with contextlib.ExitStack() as held:
        grants = Grants(paths, find_scope(current_folder()))
        if arguments.session:
            store = held.enter_context(contextlib.closing(Store(paths.ledger)))
            header = store.header(arguments.session)
            if arguments.verb != "list":
                held.enter_context(writer_lock(paths.state, header.id))
            grants = Grants(paths, header.scope, Thread.load(store, header.id))
        settings = SettingsFile(paths.settings).current()
        print(carry_out([arguments.verb, *arguments.numbers], grants, settings))
    return 0
