"""Ends a turn that is going nowhere."""

from magent.config.errors import MagentError
from magent.content.messages import ToolUse
from magent.runtime.preparation import PreparedTurn

MAX_CUT_OFF = 3


class Limits:
    def __init__(self, turn: PreparedTurn) -> None:
        self._cut_off = 0

    def check(self, uses: list[ToolUse]) -> None:
        """Call after each round of tools. Raises, with the reason, if there should be no more."""
        errors = {use.result.error for use in uses if use.result}
        self._cut_off = self._cut_off + 1 if errors & {"cut_off", "broken_arguments"} else 0
        if self._cut_off >= MAX_CUT_OFF:
            raise MagentError(
                f"The model's tool calls were cut off {MAX_CUT_OFF} times in a row. "
                "Ask for a smaller change, or use a model with a higher output limit.",
                "cut-off",
            )
