"""Run one prompt or slash command in the current folder.

The answer goes to standard output, and progress to standard error. The exit status is
0 if it completed, 1 if it failed, 2 for bad usage or settings, and 130 if interrupted.
"""

import argparse
import fcntl
import os
import sys
import termios

import trio

from magent.cli.one_turn import RunOptions, run_one_turn
from magent.config.errors import SettingsError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt", nargs="+", metavar="PROMPT", help="a final - adds standard input")
    parser.add_argument("--model", metavar="PROVIDER/MODEL", help="the model to use")
    parser.add_argument("--agent", metavar="NAME", help="the agent to use, such as plan")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument(
        "--continue",
        dest="latest",
        action="store_true",
        help="continue this project's last session",
    )
    earlier.add_argument("--session", metavar="ID", help="continue that session")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the result as one JSON object")
    output.add_argument(
        "--events", action="store_true", help="print each event, then the result, as a line of JSON"
    )
    parser.add_argument("--schema", metavar="FILE", help="a JSON schema that the answer must fit")
    parser.add_argument("--yes", action="store_true", help="approve every call that would ask")


def main(arguments: argparse.Namespace) -> int:
    prompt = _prompt(arguments.prompt)
    if not prompt.strip():
        raise SettingsError("The prompt is empty.")
    options = RunOptions(
        **{name: getattr(arguments, name) for name in RunOptions.__struct_fields__}
    )
    return trio.run(run_one_turn, prompt, options)


def _prompt(words: list[str]) -> str:
    """Input is read only on request: a script's own may never end, or be meant for others."""
    if words[-1] == "-":
        piped = sys.stdin.buffer.read().decode(errors="replace")
        return "\n\n".join(filter(None, (" ".join(words[:-1]), piped)))
    if _has_piped_input():
        print("magent: Standard input is not sent. A final - sends it.", file=sys.stderr)
    return " ".join(words)


def _has_piped_input() -> bool:
    try:
        return not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    except OSError:  # closed, or /dev/null
        return False
