"""A project's `.magent/config.toml`, which can hold rules, hooks and the set-up of tasks."""

import functools
import tomllib

import msgspec
from msgspec import Struct

from magent.config.errors import SettingsError
from magent.config.hooks import Hooks
from magent.config.mistakes import describe
from magent.config.paths import Paths
from magent.config.permissions import Rules, check_keys
from magent.config.scope import Scope
from magent.config.tasks import TaskSetup
from magent.permissions.trust import covered_files, why_it_ended

SOURCE = ".magent/config.toml"


class _File(Struct, frozen=True):
    permissions: Rules = {}
    hooks: Hooks = Hooks()
    tasks: TaskSetup = TaskSetup()


class Project(Struct, frozen=True):
    rules: Rules = {}
    hooks: Hooks = Hooks()  # empty until it is trusted
    is_trusted: bool = False
    warning: str = ""  # what the user should hear once
    tasks: TaskSetup = TaskSetup()  # empty until it is trusted


def load_project(scope: Scope, paths: Paths) -> Project:
    found = covered_files(scope, paths)
    if not found.files:
        return Project(warning=found.problem or "")
    try:
        file, warning = _decode(found.files.get("config.toml", b""))
    except SettingsError as error:
        if found.is_trusted:
            raise
        file, warning = _File(), str(error)
    if found.is_trusted:
        return Project(file.permissions, file.hooks, True, warning, file.tasks)
    why = why_it_ended(scope, paths) or (
        f"This project's .magent files ({found.digest[:8]}) are not trusted, so they can only"
        " tighten rules. Review them with `/trust` or `magent trust`."
    )
    return Project(file.permissions, warning=f"{warning} {why}".strip())


@functools.lru_cache(32)
def _decode(data: bytes) -> tuple[_File, str]:
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
        file = msgspec.convert(table, _File)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise SettingsError(f"Fix {SOURCE}: {describe(error, data, _File)}") from error
    check_keys(file.permissions, SOURCE)
    others = ", ".join(name for name in table if name not in _File.__struct_fields__)
    return (
        file,
        others and f"{SOURCE} can set only permissions, hooks and tasks; ignored: {others}.",
    )
