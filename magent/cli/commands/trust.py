"""Review and trust the .magent files of the project in the current folder.

Trusted files can loosen the rules and run code. Any change to them ends the trust.
"""

import argparse

from magent.cli.questions import agrees
from magent.config.errors import MagentError
from magent.config.paths import find_paths
from magent.config.scope import current_folder, find_scope
from magent.config.settings import SettingsFile
from magent.permissions import trust


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--yes", action="store_true", help="trust them without being asked")
    choice.add_argument("--forget", action="store_true", help="stop trusting them")


def main(arguments: argparse.Namespace) -> int:
    paths, scope = find_paths(), find_scope(current_folder())
    settings = SettingsFile(paths.settings).current()
    if arguments.forget:
        trust.forget(scope, paths, settings)
        print("This project is no longer trusted.")
        return 0
    found = trust.project_files(scope, paths)
    if not (review := found.review()):
        print("This project has no files that need trust.")
    elif found.is_trusted:
        print("This project is trusted as it is.")
    else:
        print(review)
        if not (arguments.yes or agrees("Trust these files?")):
            raise MagentError("Not trusted. Answer yes on a terminal, or pass --yes.")
        trust.trust(scope, paths, found.digest, settings)
        print("Trusted until these files change.")
    return 0
