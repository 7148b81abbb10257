"""Run the daemon that Emacs connects to."""

import argparse
import functools

from magent.cli import daemon
from magent.cli.loading import loading_modules
from magent.config.errors import MagentError
from magent.config.logs import log_to_file
from magent.config.paths import Paths, find_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--detach",
        action="store_true",
        help="start it in the background unless one runs, and print the path of server.json",
    )
    parser.add_argument("--claim", type=int, help=argparse.SUPPRESS)  # from `daemon.spawn`


def main(arguments: argparse.Namespace) -> int:
    paths = find_paths()
    paths.prepare()
    is_spawned = arguments.claim is not None
    claim = daemon.inherit(arguments.claim) if is_spawned else daemon.claim_or_find(paths)
    if arguments.detach:
        if claim:
            daemon.spawn(paths, claim)
        print(paths.server)
        return 0
    if not claim:
        raise MagentError(f"A daemon already serves {paths.state}. `magent stop` ends it.")
    with claim:
        _serve(paths, is_spawned)
    return 0


def _serve(paths: Paths, detached: bool) -> None:
    # Not at the top: Emacs runs `serve --detach` to connect, and mostly finds a daemon running.
    with loading_modules():
        from magent.api.hosting import load_bundled, serve_daemon  # noqa: PLC0415

        load_bundled()

    log_to_file(paths)
    serve_daemon(paths, functools.partial(daemon.announced, paths), detached)
