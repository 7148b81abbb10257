"""What a client says about where a request came from, under `_meta.magent`."""

from typing import Annotated, Any

from msgspec import Meta, Struct


class Region(Struct, frozen=True):
    start: int
    end: int
    start_line: int
    end_line: int


class OriginBuffer(Struct, frozen=True):
    """The buffer that the user came from. It holds no text, which the rules may withhold."""

    name: str
    mode: str
    parent_modes: tuple[str, ...] = ()
    file: str | None = None  # as Emacs names it, so with any TRAMP prefix
    point: int = 1
    line: int = 1
    column: int = 0
    region: Region | None = None
    modified: bool = False
    narrowed: bool = False

    def describe(self) -> str:
        """What the model is told with the prompt."""
        facts = [f"buffer={self.name!r}", f"mode={self.mode}"]
        if self.file:
            facts.append(f"file={self.file!r}")
        facts.append(f"point={self.point} line={self.line} column={self.column}")
        if region := self.region:
            facts.append(f"region={region.start}-{region.end}")
            facts.append(f"region_lines={region.start_line}-{region.end_line}")
        if self.file and self.modified:
            facts.append("unsaved=true")
        if self.narrowed:
            facts.append("narrowed=true")
        return f"<emacs-context {' '.join(facts)}/>"


class Origin(Struct, frozen=True):
    # Whether the session's folder is a project root. None leaves it to Magent to find out.
    is_project: bool | None = None
    # Key variables, and the environment of commands. None means the daemon's own.
    environment: dict[str, str] | None = None
    # Top-level keys of config.toml that the user set in Emacs.
    settings: dict[str, Any] = {}
    # The user's Emacs: `user-emacs-directory`, and the absolute name of its binary.
    emacs_directory: str | None = None
    emacs_program: str | None = None
    # The models of gptel's current backend as `BACKEND:MODEL`, the current one first.
    gptel_models: tuple[str, ...] = ()
    # How many of the latest messages and calls a load shows again. None means all.
    replay_limit: Annotated[int, Meta(ge=1)] | None = None

    # The rest comes with prompts only.
    buffer: OriginBuffer | None = None
    # Emacs's loaded features, which capabilities score.
    features: frozenset[str] = frozenset()
    # From `magent-context-provider-functions`: trusted, and meant for the system message.
    context_blocks: tuple[str, ...] = ()
    # Skills that the user chose for this prompt alone.
    skills: tuple[str, ...] = ()
    # What the user types to review changes.
    review_key: str | None = None

    @property
    def buffer_name(self) -> str | None:
        return self.buffer.name if self.buffer else None
