"""Where Magent keeps things."""

import contextlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

import platformdirs

from magent.config.errors import SettingsError

_PACKAGE = Path(__file__).parents[1]


class Paths(NamedTuple):
    config: Path
    state: Path

    @property
    def settings(self) -> Path:
        return self.config / "config.toml"

    @property
    def ledger(self) -> Path:
        return self.state / "ledger.sqlite"

    @property
    def server(self) -> Path:
        return self.state / "server.json"

    @property
    def log(self) -> Path:
        return self.state / "magent.log"

    def session_folder(self, session_id: str) -> Path:
        """Files that belong to one session and are deleted with it."""
        return self.state.joinpath("sessions", session_id)

    def prepare(self) -> None:
        """Create the state folder, for its owner only."""
        try:
            self.state.mkdir(parents=True, exist_ok=True)
            self.state.chmod(0o700)
        except OSError as error:
            raise SettingsError(
                f"Cannot use {self.state} as the state folder: {error.strerror}. "
                "Set MAGENT_HOME to a folder that you own."
            ) from error


def find_paths(home: str | Path | None = None) -> Paths:
    if home := home or os.environ.get("MAGENT_HOME"):
        folder = Path(home).expanduser().resolve()
        return Paths(folder, folder)
    return Paths(
        platformdirs.user_config_path("magent").resolve(),
        platformdirs.user_state_path("magent").resolve(),
    )


def bundled(name: str) -> Path:
    """A folder that ships with Magent: inside the wheel, or beside the package in a checkout."""
    in_wheel = _PACKAGE / "bundled" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / name


def space_used(*places: Path) -> int:
    """The bytes on disk at and below `places`. A file with several names counts once. It blocks."""
    blocks, waiting = {}, list(places)
    while waiting:
        with contextlib.suppress(OSError):  # it has just been removed
            status = (place := waiting.pop()).lstat()
            blocks[status.st_ino] = status.st_blocks
            waiting += place.iterdir() if stat.S_ISDIR(status.st_mode) else ()
    return sum(blocks.values()) * 512
