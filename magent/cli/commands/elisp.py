"""Print the folder of the Emacs package that came with this program."""

import argparse

from magent.config.paths import bundled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(arguments: argparse.Namespace) -> int:
    print(bundled("elisp"))
    return 0
