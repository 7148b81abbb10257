"""Check Magent and the current project, and diagnose what is wrong.

The findings are printed even if no model works. They are redacted, and are sent to the model
only if you agree. The exit status is 1 if Doctor could not finish or Magent cannot start.
"""

import argparse

import trio

from magent.actions.doctor.workflow import examine_without_session
from magent.cli.one_turn import RunOptions, run_one_turn
from magent.config.errors import MagentError, first_cause
from magent.config.paths import find_paths
from magent.config.scope import current_folder, find_scope


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("probes", nargs="*", metavar="PROBE", help="run only these probes")
    parser.add_argument("--model", metavar="PROVIDER/MODEL", help="the model to ask")
    parser.add_argument("--yes", action="store_true", help="send the findings without asking")


def main(arguments: argparse.Namespace) -> int:
    options = RunOptions(model=arguments.model, yes=arguments.yes)
    try:
        return trio.run(run_one_turn, " ".join(["/doctor", *arguments.probes]), options)
    except Exception as error:
        if not isinstance(cause := first_cause(error), MagentError):
            raise
    print(trio.run(examine_without_session, find_paths(), find_scope(current_folder()), str(cause)))
    return 1
