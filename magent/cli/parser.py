"""The command line's grammar, from the files in `commands`."""

import argparse
import ast
import importlib
from collections.abc import Collection
from pathlib import Path

from magent.version import VERSION

_COMMANDS = Path(__file__).with_name("commands")


def command_names() -> list[str]:
    return sorted(file.stem for file in _COMMANDS.glob("[a-z]*.py"))


def make_parser(wanted: Collection[str]) -> argparse.ArgumentParser:
    """Only the `wanted` commands are imported, so that `--help` need not load the runtime."""
    parser = argparse.ArgumentParser("magent", description="The coding agent that lives in Emacs.")
    parser.add_argument("--version", action="version", version=f"magent {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = command_names()
    for name in [name for name in names if name in wanted] or names:
        about = ast.get_docstring(ast.parse((_COMMANDS / f"{name}.py").read_bytes())) or ""
        subparser = subparsers.add_parser(name, help=about.partition("\n")[0], description=about)
        if name in wanted:
            command = importlib.import_module(f"{__package__}.commands.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(main=command.main)
    return parser
