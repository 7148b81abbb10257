"""config.toml, decoded into Structs."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from magent.config.errors import SettingsError
from magent.config.hooks import HookPoint, Hooks
from magent.config.mcp import McpServer
from magent.config.mistakes import describe
from magent.config.permissions import Rules
from magent.config.providers import ProviderSettings
from magent.config.stamps import UNSETTLED, Stamp, settled, stamp_of
from magent.config.web import SearchSource

Seconds = Annotated[float, Meta(gt=0)]
OptionalSeconds = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(gt=0)]
Effort = Literal["auto", "minimal", "low", "medium", "high", "xhigh"]

_ONLY_IN_FILE = "use_other_agents_files"  # what the user trusts must not depend on the client


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str | None = None
    providers: dict[str, ProviderSettings] = {}
    default_effort: Effort = "auto"
    request_timeout: Seconds = 300
    max_retries: Annotated[int, Meta(ge=0)] = 8
    offline_timeout: OptionalSeconds = 600
    auto_compact: bool = True
    clear_stale_results: bool = True
    spending_limit: Annotated[float, Meta(gt=0)] | None = None

    permissions: Rules = {}
    bypass_permission: bool = False
    enable_tools: tuple[str, ...] | None = None
    enable_audit_log: bool = True
    hooks: Hooks = Hooks()
    editor_hooks: tuple[HookPoint, ...] = ()  # where Emacs has hook functions; Emacs sets it

    bash_timeout: Seconds = 300
    grep_max_matches: Count = 100
    emacs_eval_timeout: Seconds = 10
    emacs_read_max_characters: Count = 12_000

    default_agent: str = "build"
    generate_titles: bool = True
    max_sampling_requests: Count = 1000
    child_agent_max_depth: Annotated[int, Meta(ge=0)] = 1
    max_live_children: Count = 16

    web_search_source: str = "bing"
    search_sources: dict[str, SearchSource] = {}
    web_timeout: Seconds = 60
    mcp_servers: dict[str, McpServer] = {}

    doctor_total_timeout: OptionalSeconds = 30
    doctor_probe_timeout: OptionalSeconds = 2
    doctor_process_timeout: OptionalSeconds = 10
    doctor_max_probe_chars: Count = 8_000
    doctor_max_diagnostic_chars: Count = 24_000
    doctor_source_context_max_chars: Count = 6_000
    doctor_log_max_lines: Count = 100

    action_process_timeout: Seconds = 300
    action_step_output_max_chars: Count = 24_000

    use_other_agents_files: bool = True
    system_prompt: str | None = None
    project_facts: bool = True
    project_instruction_file_names: tuple[str, ...] = ("AGENTS.md", "CLAUDE.md")
    project_instructions_max_bytes: Annotated[int, Meta(ge=0)] = 65_536
    skill_directories: tuple[str, ...] = ()
    skill_search_endpoint: str = "https://skills.sh/api/search"
    skill_archive_endpoint: str = "https://codeload.github.com"
    capability_directories: tuple[str, ...] = ()
    enable_capabilities: bool = True
    disabled_capabilities: tuple[str, ...] = ()
    disabled_capability_families: tuple[str, ...] = ()
    capability_max_active: Count = 3


class SettingsFile:
    """Follows the file, so that an edit applies to the next turn without a restart."""

    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._stamp: Stamp = UNSETTLED
        self._data = b""
        self._source: tuple[bytes, Mapping[str, Any]] | None = None
        self._settings = Settings()

    def current(self, overrides: Mapping[str, Any] = {}) -> Settings:
        """The settings, with a client's `overrides` in place of the same top-level keys."""
        if (stamp := stamp_of(self._path)) != self._stamp:
            self._stamp, self._data = settled(stamp), self._read()
        if (source := (self._data, overrides)) != self._source:
            self._settings = self._decode(*source)
            self._source = source
        return self._settings

    def _read(self) -> bytes:
        try:
            return Path(self._path).read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise SettingsError(f"Cannot read {self._path}: {error.strerror}.") from error

    def _decode(self, data: bytes, overrides: Mapping[str, Any]) -> Settings:
        allowed = {key: value for key, value in overrides.items() if key != _ONLY_IN_FILE}
        try:
            return msgspec.convert(tomllib.loads(data.decode("utf-8-sig")) | allowed, Settings)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            source = self._path
            if overrides:
                self._decode(data, {})  # raises if the file is to blame
                source = "the Emacs option for this setting"
            raise SettingsError(f"Fix {source}: {describe(error, data, Settings)}") from error
