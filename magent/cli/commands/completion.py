"""Print a shell completion script.

In ~/.bashrc, for example: source <(magent completion bash)
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "tcsh"])


def main(arguments: argparse.Namespace) -> int:
    import shtab

    from magent.cli.main import make_parser

    print(shtab.complete(make_parser(), arguments.shell))
    return 0
