"""What a session tells its client, and what it asks."""

from typing import Literal, Self

from msgspec import Struct

from magent.config.errors import explain
from magent.content.messages import Ending, ToolUse, UserMessage
from magent.content.tools import Diff

ItemStatus = Literal["pending", "in-progress", "completed", "failed", "cancelled"]


class _Event(Struct, frozen=True, kw_only=True):
    # The id of the prompt or command that led to it. None in a replay, and for news of the session.
    submission: str | None = None


class UserSaid(_Event, frozen=True, tag="user"):
    """Only in replays: a live client knows what it sent."""

    message: UserMessage


class TextDelta(_Event, frozen=True, tag="text"):
    message_id: str
    text: str


class ReasoningDelta(_Event, frozen=True, tag="reasoning"):
    message_id: str
    text: str


class Notice(_Event, frozen=True, tag="notice"):
    """A word from Magent itself, such as a retry or a limit."""

    text: str


class ToolChanged(_Event, frozen=True, tag="tool"):
    use: ToolUse
    status: ItemStatus
    is_new: bool = False


class ToolOutput(_Event, frozen=True, tag="tool-output"):
    """More live output from a call."""

    call_id: str
    text: str


class PlanStep(Struct, frozen=True):
    step: str
    status: Literal["pending", "in_progress", "completed"]


class PlanChanged(_Event, frozen=True, tag="plan"):
    steps: tuple[PlanStep, ...]


class ContextMeasured(_Event, frozen=True, tag="usage"):
    used: int
    size: int
    cost: float | None = None


class TitleChanged(_Event, frozen=True, tag="title"):
    title: str


class MenusChanged(_Event, frozen=True, tag="menus"):
    """The session's commands or options may differ from those that the client shows."""


class TakenOver(_Event, frozen=True, tag="taken-over"):
    """Another client now owns the session."""


Event = (
    UserSaid
    | TextDelta
    | ReasoningDelta
    | Notice
    | ToolChanged
    | ToolOutput
    | PlanChanged
    | ContextMeasured
    | TitleChanged
    | MenusChanged
    | TakenOver
)


class Approval(Struct, frozen=True):
    """A question for the user. `detail` and `diffs` show the whole of what would happen."""

    use: ToolUse
    detail: str = ""
    diffs: tuple[Diff, ...] = ()
    always: str | None = None  # what "always" would cover; None offers no such answer
    allow_label: str = "Allow"
    asker: str | None = None  # a child agent's name; None for the session itself
    keep: str | None = None  # the part of `always` that "keep" would keep for the project
    is_several: bool = False  # it stands for several calls; "singly" has each asked by itself

    def as_offered(self, answer: "Answer") -> "Answer":
        """An "always" that this question did not offer counts for one call."""
        if answer == "keep" and not self.keep:
            answer = "always"
        return "once" if answer == "always" and not self.always else answer


Answer = Literal["once", "always", "keep", "singly", "reject", "cancelled"]


class Outcome(Struct, frozen=True):
    """How a submission or an invocation ended."""

    status: Literal["completed", "failed", "interrupted", "dropped"]
    text: str = ""  # the final message, or what went wrong
    code: str | None = None  # a failure's tag, such as `empty-completion`
    ending: Ending = "stop"

    @classmethod
    def of_failure(cls, error: Exception) -> Self:
        failure = explain(error)
        return cls("failed", str(failure), failure.code)
