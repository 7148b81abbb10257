"""What a client says about where a request came from, under `_meta.magent`."""

from typing import Any

from msgspec import Struct


class Origin(Struct, frozen=True):
    # Whether the session's folder is a project root. None leaves it to Magent to find out.
    is_project: bool | None = None
    # Key variables, and the environment of commands. None means the daemon's own.
    environment: dict[str, str] | None = None
    # Top-level keys of config.toml that the user set in Emacs.
    settings: dict[str, Any] = {}
