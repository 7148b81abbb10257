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


class Steered(_Event, frozen=True, tag="steered"):
    """The user added to the running turn."""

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


class CallDrafted(_Event, frozen=True, tag="call-draft"):
    """A long call that the model is still writing. A ToolChanged with the same id follows."""

    call_id: str
    name: str
    path: str = ""
    size: int = 0  # characters of arguments so far
    is_abandoned: bool = False  # the reply broke off, so nothing follows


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


class PlanProposed(_Event, frozen=True, tag="plan-proposed"):
    """The plan agent's finished plan, in Markdown. /go-ahead approves it."""

    text: str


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
    | Steered
    | TextDelta
    | ReasoningDelta
    | Notice
    | CallDrafted
    | ToolChanged
    | ToolOutput
    | PlanChanged
    | PlanProposed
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


class UserQuestion(Struct, frozen=True):
    question: str
    choices: tuple[str, ...] = ()  # the user may always type something else


class Inquiry(Struct, frozen=True):
    """The model's questions for the user. The title of `use` is the first of them."""

    use: ToolUse
    questions: tuple[UserQuestion, ...]
    asker: str | None = None  # a child agent's name; None for the session itself


Replies = tuple[str, ...] | None  # one for each question; None if the user declined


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
