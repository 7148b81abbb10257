"""Where a skill comes from."""

import os
import re
from urllib.parse import unquote

from msgspec import Struct

from magent.config.errors import MagentError

_GITHUB = re.compile(
    r"(?:(?:https://)?(?:www\.)?github\.com/)?"
    r"(?P<owner>[A-Za-z0-9][\w-]*)/(?P<repository>[\w.-]+?)(?:\.git)?"
    r"(?:@(?P<skill>[^/]+)|/(?:tree|blob)/(?P<ref>[^/]+)(?P<folder>/.*)?)?/?",
    re.ASCII,
)


class LocalSource(Struct, frozen=True):
    folder: str


class GitHubSource(Struct, frozen=True):
    repository: str  # owner/name
    ref: str = "HEAD"
    folder: str = ""
    skill: str | None = None


def parse_source(text: str, cwd: str) -> LocalSource | GitHubSource:
    """A folder that exists wins over a repository of the same name."""
    if text.strip() and "\0" not in text:
        path = os.path.join(cwd, os.path.expanduser(text)).removesuffix("/SKILL.md")
        if os.path.isdir(path):
            return LocalSource(os.path.realpath(path))
    if match := _GITHUB.fullmatch(text.strip()):
        folder = unquote(match["folder"] or "").removesuffix("/SKILL.md").strip("/")
        repository, ref = f"{match['owner']}/{match['repository']}", unquote(match["ref"] or "HEAD")
        if not {".", ".."} & set(f"{repository}/{ref}/{folder}".split("/")):
            return GitHubSource(repository, ref, folder, match["skill"])
    raise MagentError(
        f"{text!r} is not a folder, OWNER/REPO@SKILL, "
        "or https://github.com/OWNER/REPO with an optional /tree/REF/FOLDER.",
        "invalid",
    )
