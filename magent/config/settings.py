"""config.toml, decoded into Structs."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from magent.config.errors import SettingsError
from magent.config.permissions import Rules
from magent.config.providers import ProviderSettings

Seconds = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(gt=0)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str | None = None
    default_agent: str = "build"
    providers: dict[str, ProviderSettings] = {}
    permissions: Rules = {}
    request_timeout: Seconds = 300
    bash_timeout: Seconds = 300
    grep_max_matches: Count = 100


class SettingsFile:
    """Follows the file, so that an edit applies to the next turn without a restart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._source: tuple[bytes, Mapping[str, Any]] | None = None
        self._settings = Settings()

    def current(self, overrides: Mapping[str, Any] = {}) -> Settings:
        """The settings, with a client's `overrides` in place of the same top-level keys."""
        source = (self._read(), overrides)
        if source != self._source:
            self._settings = self._decode(*source)
            self._source = source
        return self._settings

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise SettingsError(f"Cannot read {self.path}: {error.strerror}.") from error

    def _decode(self, data: bytes, overrides: Mapping[str, Any]) -> Settings:
        try:
            table = tomllib.loads(data.decode("utf-8-sig"))
            return msgspec.convert(table | dict(overrides), Settings)
        except (ValueError, msgspec.ValidationError) as error:
            problem = str(error).replace("`$.", "`").replace("Object contains ", "")
            raise SettingsError(f"Fix {self.path}: {problem}.") from error
