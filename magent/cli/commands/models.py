"""Show which models are usable, and why. No provider is contacted."""

import argparse
import os

from magent.config.paths import find_paths
from magent.config.settings import SettingsFile
from magent.content.text import printable
from magent.providers.overview import overview


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def main(arguments: argparse.Namespace) -> int:
    path = find_paths().settings
    print(printable(f"{overview(SettingsFile(path).current(), os.environ)}\n\nSettings: {path}"))
    return 0
