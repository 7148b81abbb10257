"""The words that may stand before a test or a linter and leave it the same: `uv run pytest`."""

import posixpath
import re
from collections.abc import Sequence

from msgspec import Struct

_HARMLESS_NAME = re.compile(
    "CI|CGO_ENABLED|FORCE_COLOR|LANG|LC_ALL|NO_COLOR|NODE_ENV|PYTHONDONTWRITEBYTECODE"
    "|PYTHONHASHSEED|PYTHONPATH|PYTHONUNBUFFERED|RUST_BACKTRACE|RUST_LOG|TZ"
)
_VARIABLE = re.compile(rf"({_HARMLESS_NAME.pattern})=[\w.:/-]*")
_RUNNERS = ("uv run", "poetry run", "pdm run", "pipenv run", "pnpm exec", "bundle exec")
_RUNNER_OPTIONS = ("-q", "--frozen", "--locked", "--no-sync", "--offline", "--quiet")
_PYTHON = re.compile(r"python(3(\.\d+)?)?")


class Launch(Struct, frozen=True):
    start: int  # the index of the program's own name
    name: str
    installed_in: str | None  # the folder that the program must be in, if it is not on PATH
    installed_as: str


def find_launch(words: Sequence[str]) -> Launch:
    def word(index: int) -> str:
        return words[index] if index < len(words) else ""

    at = 0
    if word(at) == "env":
        at += 1
        while word(at) == "-u" and _HARMLESS_NAME.fullmatch(word(at + 1)):
            at += 2
    while _VARIABLE.fullmatch(word(at)):
        at += 1
    if word(at) == "timeout" and re.fullmatch(r"\d+[sm]?", word(at + 1)):
        at += 2
    if f"{word(at)} {word(at + 1)}" in _RUNNERS:
        at += 2
        while word(at) in _RUNNER_OPTIONS:
            at += 1
    if word(at) == "npx":  # it would fetch a package that is not installed
        return Launch(at + 1, word(at + 1), "node_modules/.bin", word(at + 1))
    folder, name = posixpath.split(word(at))
    if posixpath.basename(folder) not in ("bin", ".bin") or "=" in folder:
        folder, name = "", word(at)
    if _PYTHON.fullmatch(name) and word(at + 1) == "-m":
        return Launch(at + 2, word(at + 2), folder or None, name)
    return Launch(at, name, folder or None, name)
