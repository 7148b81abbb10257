"""What a probe is, and those that need no Emacs. They only read, and only on this host."""

import functools
import os
import platform
import shutil
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

import trio
from msgspec import Struct

from actors.tree import Node
from magent.actions.steps.process import run_argv
from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.editor.doctor import ProbeInfo
from magent.providers.choice import key_variables
from magent.providers.request import Model
from magent.version import VERSION
from magent.workspace.processes.environment import command_environment

_PROGRAMS = ("bash", "git", "rg")
_MARKERS = (
    *("AGENTS.md", "CMakeLists.txt", "Cargo.toml", "Cask", "Eask", "Gemfile", "Makefile"),
    *("build.gradle", "flake.nix", "go.mod", "package.json", "pom.xml", "pyproject.toml"),
)
_LOG_TAIL_BYTES = 2**16
# A repository's own configuration could otherwise name a program for `git status` to run.
_GIT_STATUS = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "status", "-sb")


class Probe(Struct, frozen=True):
    info: ProbeInfo
    collect: Callable[[float], Awaitable[Any]]  # is told how many seconds it has


class Patient(Struct, frozen=True):
    """What is examined. It needs no session, since the fault may be that none opens."""

    paths: Paths
    scope: Scope
    environment: Mapping[str, str]
    settings: Settings  # the defaults, if the user's are broken
    problems: list[str]  # what is known to be wrong, each with its cure
    model: Model | None = None
    tasks: tuple[Node, ...] = ()
    sessions: tuple[dict[str, Any], ...] = ()  # what each open one is doing


def local_probes(patient: Patient) -> list[Probe]:
    table = {
        ProbeInfo("core-runtime", "Magent itself", ("versions", "model name"), True): _runtime,
        ProbeInfo("project", "Build files and Git status", ("file names",)): _project,
        ProbeInfo("magent-logs", "The end of Magent's log", ("logs",)): _log,
    }
    return [Probe(info, functools.partial(collect, patient)) for info, collect in table.items()]


def missing_programs(patient: Patient) -> list[str]:
    path = patient.environment.get("PATH", os.defpath)
    return [name for name in _PROGRAMS if not shutil.which(name, path=path)]


async def _runtime(patient: Patient, seconds: float) -> dict[str, Any]:
    return {
        "magent": VERSION,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()}",
        "settings_file": str(patient.paths.settings),
        "state_folder": str(patient.paths.state),
        "model": patient.model and patient.model.name,
        "providers": list(patient.settings.providers),
        "default_agent": patient.settings.default_agent,
        "bypass_permission": patient.settings.bypass_permission,
        "running": dict(_kinds(patient.tasks)),
        "sessions": list(patient.sessions),
    }


def _kinds(nodes: Iterable[Node]) -> Counter[str]:
    """Only the first word of each task's name: the rest may be a command."""
    kinds = Counter(node.name.partition(" ")[0] for node in nodes)
    return sum((_kinds(node.children) for node in nodes), kinds)


async def _project(patient: Patient, seconds: float) -> dict[str, Any]:
    scope, settings = patient.scope, patient.settings
    facts: dict[str, Any] = {"folder": scope.directory, "is_project": scope.is_project}
    if scope.remote:
        return facts | {"note": "It is remote, and Doctor runs nothing there."}
    facts["markers"] = [name for name in _MARKERS if os.path.exists(f"{scope.directory}/{name}")]
    environment = command_environment(patient.environment, key_variables(settings))
    limit = settings.doctor_process_timeout or float("inf")
    try:
        git = await run_argv("git status", _GIT_STATUS, scope.directory, environment, limit)
    except MagentError as error:
        return facts | {"git": str(error)}
    return facts | {"git": "It timed out." if git.timed_out else git.stdout or git.stderr}


async def _log(patient: Patient, seconds: float) -> str:
    try:
        async with await trio.open_file(patient.paths.log, "rb") as file:
            start = await file.seek(max(0, await file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
            lines = (await file.read()).decode(errors="replace").split("\n")
    except FileNotFoundError:
        return "Nothing has been logged."
    whole = lines[1:] if start else lines  # half a line may be half a secret
    return "\n".join(whole[-patient.settings.doctor_log_max_lines - 1 :])
