"""Doctor's probes that live in Emacs."""

from typing import Any

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class ProbeInfo(Struct, frozen=True):
    id: str
    description: str
    categories: tuple[str, ...] = ()  # the kinds of data that it collects
    required: bool = False
    manual_only: bool = False
    timeout: float | None = None  # None for the setting; 0 for no limit


class Visit(Struct, frozen=True):
    """What Emacs needs to know of one run of Doctor."""

    handle: str
    buffer: str | None
    directory: str
    forbidden: list[str]  # visited files whose text may not be collected
    process_timeout: float
    log_lines: int
    source_characters: int


class ListProbes(EditorRequest[list[ProbeInfo]], frozen=True):
    """Those whose predicates hold."""

    method = "_magent/doctor/probes"
    returns = list[ProbeInfo]

    visit: Visit


class ChooseProbes(EditorRequest[list[str]], frozen=True):
    method = "_magent/doctor/choose"
    returns = list[str]

    probes: list[ProbeInfo]


class Collect(EditorRequest[Any], frozen=True):
    method = "_magent/doctor/collect"
    returns = Any

    id: str
    seconds: float
    visit: Visit
