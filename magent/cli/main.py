"""The `magent` command."""

import argparse
import importlib
import io
import os
import sys

from magent.cli import commands
from magent.config.discovery import module_names
from magent.config.errors import MagentError, SettingsError, first_cause
from magent.version import VERSION


def main() -> int:
    # httpx imports its own command line, with click and rich, whenever those are installed.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a character
    arguments = make_parser(*sys.argv[1:2]).parse_args()
    try:
        status: int = arguments.main(arguments)
        sys.stdout.flush()
    except BaseException as error:
        return _report(error)
    return status


def make_parser(first_word: str = "") -> argparse.ArgumentParser:
    """If `first_word` names a command, only that one is loaded."""
    parser = argparse.ArgumentParser("magent", description="The coding agent that lives in Emacs.")
    parser.add_argument("--version", action="version", version=f"magent {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = module_names(commands)
    for name in [first_word] if first_word in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}")
        summary = (command.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(main=command.main)
    return parser


def _report(error: BaseException) -> int:
    match cause := first_cause(error):
        case KeyboardInterrupt():
            return 130
        case BrokenPipeError():
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains as it exits
            return 141
        case MagentError():
            from magent.content.text import printable

            print(f"magent: {printable(str(cause))}", file=sys.stderr)
            return 2 if isinstance(cause, SettingsError) else 1
    raise error
