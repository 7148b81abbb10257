"""What a session answers with."""

from msgspec import Struct

from magent.ledger.model import Header
from magent.tools.kit.jobs import Job


class Choice(Struct, frozen=True):
    value: str
    name: str
    description: str | None = None


class Menu(Struct, frozen=True):
    id: str  # a field of Options
    name: str
    category: str | None
    current: str
    choices: tuple[Choice, ...]


class SessionFacts(Struct, frozen=True):
    header: Header  # a copy
    has_client: bool
    has_conversation: bool
    queued_turns: int
    pending_approvals: int
    running_jobs: int
    is_busy: bool  # a turn, an Action or a job is running


class JobFacts(Struct, frozen=True):
    job: Job
    unread: str = ""  # what a running command has printed since the model last read it


class Patch(Struct, frozen=True):
    text: str
    notes: list[str]  # on what it lacks
