"""Speak ACP on standard input and output, for any ACP client."""

import argparse

import trio

from magent.api.stdio import serve_stdio
from magent.config.logs import log_to_file
from magent.config.paths import find_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(arguments: argparse.Namespace) -> int:
    paths = find_paths()
    log_to_file(paths)
    trio.run(serve_stdio, paths)
    return 0
