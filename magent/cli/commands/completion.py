"""Print a shell completion script.

In ~/.bashrc, for example: source <(magent completion bash)
"""

import argparse

import shtab

from magent.cli.parser import command_names, make_parser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "tcsh"])


def main(arguments: argparse.Namespace) -> int:
    print(shtab.complete(make_parser(command_names()), arguments.shell))
    return 0
