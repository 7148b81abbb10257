"""Ends a turn that is going nowhere."""

from collections import deque

from magent.config.errors import MagentError
from magent.content.messages import ToolUse
from magent.runtime.preparation import PreparedTurn

MAX_CUT_OFF = 3
MAX_REPEATS = 8  # of the same calls, with the same results
MAX_REPEATS_WITH_NEW_RESULTS = 50
_LONGEST_CYCLE = 3


class Limits:
    def __init__(self, turn: PreparedTurn) -> None:
        self._max_steps, self._source = turn.context.settings.max_sampling_requests, ""
        if turn.agent.steps and turn.agent.steps <= self._max_steps:
            self._max_steps, self._source = turn.agent.steps, f"`steps` of {turn.agent.name}"
        self._steps = self._cut_off = 0
        self._same_calls = _Cycles(MAX_REPEATS_WITH_NEW_RESULTS)
        self._same_results = _Cycles(MAX_REPEATS)

    def check(self, uses: list[ToolUse]) -> None:
        """Call after each round of tools. Raises, with the reason, if there should be no more."""
        self._check_cut_off(uses)
        self._check_repeats(uses)
        self._steps += 1
        if self._steps >= self._max_steps:
            raise MagentError(
                f"The turn reached its limit of {self._max_steps} model requests "
                f"({self._source or 'max_sampling_requests'}). Send another message to go on.",
                "step-limit",
            )

    def _check_cut_off(self, uses: list[ToolUse]) -> None:
        errors = {use.result.error for use in uses if use.result}
        self._cut_off = self._cut_off + 1 if errors & {"cut_off", "broken_arguments"} else 0
        if self._cut_off >= MAX_CUT_OFF:
            raise MagentError(
                f"The model's tool calls were cut off {MAX_CUT_OFF} times in a row. "
                "Ask for a smaller change, or use a model with a higher output limit.",
                "cut-off",
            )

    def _check_repeats(self, uses: list[ToolUse]) -> None:
        results = [use.result for use in uses if use.result]
        if not results or any(result.metadata.get("waited") for result in results):
            return  # waiting for a slow job, again and again, is progress
        calls = [(use.call.name, use.call.arguments) for use in uses]
        for cycles, round in ((self._same_results, (calls, results)), (self._same_calls, calls)):
            if cycles.exhausted_by(round):
                raise MagentError(
                    f"The model repeated the same calls {cycles.limit} times ({uses[-1].title}), "
                    "so the turn was stopped. Tell it what to try instead.",
                    "repeat-limit",
                )


class _Cycles:
    """Notices A A A…, and also A B A B… and A B C A B C…"""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._recent: deque[object] = deque(maxlen=_LONGEST_CYCLE)
        self._streaks = dict.fromkeys(range(1, _LONGEST_CYCLE + 1), 0)

    def exhausted_by(self, value: object) -> bool:
        for length, earlier in enumerate(self._recent, 1):
            self._streaks[length] = self._streaks[length] + 1 if value == earlier else 0
        self._recent.appendleft(value)
        return any(streak >= length * (self.limit - 1) for length, streak in self._streaks.items())
