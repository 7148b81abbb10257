"""What deciding on a shell line costs."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import trio

from bench.harness import print_table, with_longest_pause
from magent.config.paths import find_paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.content.credentials import Masker
from magent.permissions.authority import Authority
from magent.permissions.grants import Grants
from magent.permissions.guards.autorun import AutorunPlaces
from magent.permissions.shell.survey import survey
from magent.permissions.shell.syntax import parse
from magent.permissions.verdict import Access
from magent.tools.calls.accesses import site_of
from magent.workspace.host import open_workspace
from magent.workspace.processes.environment import command_environment
from tests.support.data import ROOT

LINES = (
    "cat README.md",
    "pytest -q 2>&1 | tail -15",
    "wc -l */*.md",
    "git status --short; git log --oneline -5",
    "git diff HEAD~1 -- README.md",
    "rg -n 'def no_such_name'",
    "grep -rn 'def no_such_name' . --include=*.py",
)


async def decision(home, tree, text, runs):
    paths, scope = find_paths(home), Scope(str(tree), True)
    authority = Authority({}, Settings(), paths, str(tree), Grants(paths, scope))
    workspace, environment = open_workspace(scope, None), command_environment(os.environ, ())
    autorun = AutorunPlaces(workspace, environment)
    site, decisions = site_of(authority, workspace, environment, autorun, Masker({})), []

    async def decide():
        line = await survey(await parse(text), site)
        decisions.append(authority.verdict(Access("bash", line=line)).decision)

    timings = [await with_longest_pause(decide) for _ in range(runs)]
    name = text.replace("|", "\\|")
    return f"`{name}`", decisions[0], *map(statistics.median, zip(*timings, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", nargs="?", type=Path, default=ROOT, help="a git project")
    parser.add_argument("--runs", type=int, default=5, help="how many to take the median of")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home, tree = Path(folder), arguments.tree.resolve()
        rows = (trio.run(decision, home, tree, text, arguments.runs) for text in LINES)
        print_table(["Deciding on", "Decision", "ms", "Longest pause, ms"], rows)


if __name__ == "__main__":
    main()
