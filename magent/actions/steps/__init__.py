"""What Steps return, and how they fail."""

from typing import Any

from msgspec import Struct

from magent.config.errors import MagentError


class ProcessResult(Struct, frozen=True):
    name: str
    argv: tuple[str, ...]
    directory: str
    exit_status: int  # 124 after a timeout, and negative for a signal
    stdout: str
    stderr: str
    duration_ms: int
    timed_out: bool


class StepError(MagentError):
    """A Workflow may catch this and go on. `result` is what the Step had when it failed."""

    def __init__(self, message: str, code: str = "step", result: Any = None) -> None:
        super().__init__(message, code)
        self.result = result


class ProcessError(StepError):
    """`result` is a ProcessResult, or None if the process did not run to an end."""


class AgentError(StepError):
    """`result` is the turn's Outcome, or None if no turn was submitted."""


class CallbackError(StepError):
    """`result` is the text to record of the failure, or None."""


class Ended(BaseException):
    """Unwinds a Workflow whose result is settled. Like cancellation, it is not to be caught."""
