"""List the agents of this folder's project, and the files that could not be loaded."""

import argparse
import shutil
import sys

from magent.config.paths import find_paths
from magent.config.scope import current_folder, find_scope
from magent.content.text import one_line
from magent.definitions.agents.roster import roster
from magent.definitions.listings import list_agents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="include hidden agents")


def main(arguments: argparse.Namespace) -> int:
    paths = find_paths()
    known = roster(find_scope(current_folder()), paths)
    listing = list_agents(known, paths, arguments.all)
    width = max((len(row.name) for row in listing.rows), default=0)
    for row in listing.rows:
        start = f"{row.name:{width}}  {row.state:8}  {row.source:8}  "
        room = max(40, shutil.get_terminal_size((200, 0)).columns - len(start))
        print(f"{start}{one_line(row.description, room)}".rstrip())
    for note in listing.notes:
        print(note, file=sys.stderr)
    return 1 if known.problems else 0
