"""`magent skills`."""

import argparse
import sys

import trio

from magent.cli import daemon
from magent.cli.asking import ask_daemon
from magent.cli.questions import agrees, ask
from magent.config.errors import MagentError, SettingsError
from magent.config.paths import find_paths
from magent.config.scope import current_folder
from magent.config.settings import SettingsFile
from magent.content.text import printable
from magent.definitions.manager.manager import InstallPlan, SkillManager
from magent.definitions.manager.preflight import SeveralSkills
from magent.definitions.manager.remote import find_skills

_EMACS_DIRECTORIES = ("~/.emacs.d", "~/.config/emacs")  # where `user-emacs-directory` usually is


async def manage_skills(arguments: argparse.Namespace) -> None:
    paths = find_paths()
    settings = SettingsFile(paths.settings).current()
    manager = SkillManager(paths, settings, _EMACS_DIRECTORIES)
    match arguments.verb:
        case "find":
            found = await find_skills(" ".join(arguments.query), settings)
            _print_rows([(each.source, f"{each.installs:,} installs") for each in found])
        case "list":
            skills = await manager.installed()
            _print_rows([(each.name, each.source or each.path) for each in skills])
        case "install":
            plan = await _plan(manager, arguments.source, arguments.skill)
            print(plan.summary())
            _confirm("Install it?", arguments.yes)
            await manager.install(plan)
            print(f"Installed {plan.provenance.name}.")
        case "delete":
            skill = await manager.find_installed(arguments.name)
            _confirm(f"Delete {printable(skill.path)} for good?", arguments.yes)
            await manager.delete(skill.name)
            print(f"Deleted {skill.name}.")
    if arguments.verb in ("install", "delete") and (server := daemon.running(paths)):
        await trio.to_thread.run_sync(ask_daemon, server, "_magent/skill-manager/changed")


async def _plan(manager: SkillManager, source: str, skill: str | None) -> InstallPlan:
    try:
        return await manager.plan(source, current_folder(), skill)
    except SeveralSkills as several:
        if not sys.stdin.isatty():
            raise
        print("The source has:", ", ".join(several.names))
        return await manager.plan(source, current_folder(), ask("Which one?") or None)


def _confirm(question: str, already: bool) -> None:
    if not (already or sys.stdin.isatty()):
        raise SettingsError("Nothing was changed: there is no terminal to ask on. Pass --yes.")
    if not (already or agrees(question)):
        raise MagentError("Nothing was changed.")


def _print_rows(rows: list[tuple[str, str]]) -> None:
    if not rows:
        print("No skills.", file=sys.stderr)
    for first, second in rows:
        print(printable(f"{first:{max(len(row[0]) for row in rows)}}  {second}"))
