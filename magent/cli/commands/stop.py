"""Stop the daemon. Running turns are interrupted, and can be resumed."""

import argparse

from magent.cli import daemon
from magent.config.paths import find_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(arguments: argparse.Namespace) -> int:
    paths = find_paths()
    paths.prepare()
    print("Stopped the daemon." if daemon.stop(paths) else "No daemon is running.")
    return 0
