"""The safe defaults: places that a broad `allow` does not open."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import product

from msgspec import Struct

from magent.config.paths import Paths
from magent.config.permissions import Decision
from magent.permissions.guards.secret_names import (
    credentials_in,
    entries_for,
    is_env_file,
    originals,
)
from magent.permissions.patterns import folded

CHANGING_KEYS = ("edit", "write")

# What is written to these decides what this machine later runs, with nobody reading it first.
_CONTROLS = {
    *(".git", ".hg", ".jj", ".gitconfig", ".magent"),
    *(".husky", ".githooks", ".pre-commit-config.yaml", ".pre-commit-config.yml"),
    *(
        f"{dot}lefthook{local}.{extension}"
        for dot, local, extension in product(("", "."), ("", "-local"), ("yml", "yaml", "toml"))
    ),
    # Installed packages, and what says where they come from.
    *("site-packages", "dist-packages", ".venv", ".tox", ".nox", "node_modules", "vendor/bundle"),
    *("elpa", ".eask", ".cask", ".yarn", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", ".cargo"),
    *(".pnp.cjs", "bunfig.toml", "vendor/autoload.php", ".bundle", "__pypackages__"),
    # What a shell loads on entering a folder.
    *(
        ".envrc",
        ".direnv",
        "mise.toml",
        ".mise.toml",
        "mise.local.toml",
        ".mise.local.toml",
        ".mise",
    ),
    # The settings of editors, and of other agents.
    *(".dir-locals.el", ".dir-locals-2.el", ".vscode", ".idea", ".zed", ".helix", ".devcontainer"),
    *(".exrc", ".nvimrc", ".nvim.lua", ".lazy.lua", ".vimrc", ".lvimrc"),
    *(".claude", ".codex", ".cursor", ".gemini", ".qwen", ".pi", ".continue", ".windsurf", ".roo"),
    *(".opencode", "opencode.json", "opencode.jsonc", ".mcp.json", ".aider.conf.yml"),
    *(".kiro", ".amazonq", ".kilocode", ".factory", ".crush.json", ".claude.json"),
    *(".github/hooks", ".clinerules/hooks", "*.code-workspace"),
}
_USUAL_HOME = r"~|/root|/(home|Users)/[^/]+"


class Guard(Struct, frozen=True):
    decision: Decision
    reason: str
    name: str | None  # what a pattern must spell out to lift it; "/" is any absolute pattern

    def yields_to(self, pattern: str) -> bool:
        if self.name == "/":
            return pattern.startswith(("/", "~/"))
        return self.name is not None and self.name in pattern.lower()


PRIVATE = Guard("ask", "it is in Magent's state folder", None)
_OUTSIDE = Guard("ask", "it is outside the project", "/")


class Places(Struct, frozen=True):
    """The folders that matter to one session. All are real paths."""

    root: str
    home: str
    paths: Paths
    is_skill_file: Callable[[str], bool]
    approved_folder: str | None

    def guards(self, key: str, path: str) -> Iterator[Guard]:
        changes = key in CHANGING_KEYS
        in_project = is_within(path, self.root) and not self._is_too_wide(path, changes)
        name = folded(path.removeprefix(self.root) if in_project else path)
        if self._is_private(path):
            yield PRIVATE
        if is_env_file(name):
            yield Guard("deny", "files named like .env hold secrets", ".env")
        for entry in credentials_in(name):
            yield Guard("ask", f"{entry} holds credentials", entry)
        if changes:
            beside_plans = re.sub(r"/\.magent/plan(?=/[^/]*$)", "", name)
            for entry in entries_for(beside_plans, _CONTROLS):
                yield Guard("ask", f"{entry} controls what runs later", entry)
            if name.endswith("/head"):
                yield Guard("ask", "a file named HEAD can make its folder a git repository", "head")
        config = folded(str(self.paths.config))
        if is_within(folded(path), config) and (
            changes or f"{config}/config.toml" in originals(folded(path))
        ):
            yield Guard("ask", "it is among Magent's own settings", os.path.basename(config))
        if not in_project and (changes or not self._is_readable(path)):
            yield _OUTSIDE

    def _is_readable(self, path: str) -> bool:
        folder = self.approved_folder
        return bool(folder and is_within(path, folder)) or self.is_skill_file(path)

    def _is_too_wide(self, path: str, changes: bool) -> bool:
        """A home folder is no project: only its visible files are open, and only to reading."""
        if self.root != self.home:
            return is_within(self.home, self.root)
        below = path.removeprefix(self.root)
        return changes or "/." in below or is_within(folded(below), "/library")

    def _is_private(self, path: str) -> bool:
        """Under MAGENT_HOME, the state folder also holds skills. It may hold a worktree too."""
        state = str(self.paths.state)
        if not is_within(folded(path), folded(state)):
            return False
        inner = (f for f in (self.root, f"{self.paths.config}/skills") if f.startswith(f"{state}/"))
        return not any(is_within(path, folder) for folder in inner)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder.rstrip('/')}/")


def home_folder(root: str, is_remote: bool) -> str:
    """On another host the home folder is known only by its look."""
    if not is_remote:
        return os.path.realpath(os.path.expanduser("~"))
    return match[0] if (match := re.match(_USUAL_HOME, root)) else "/home/user"
