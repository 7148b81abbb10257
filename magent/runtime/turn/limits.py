"""Ends a turn that is going nowhere."""

import re

import msgspec

from magent.config.errors import MagentError
from magent.config.settings import Settings
from magent.content.messages import ToolUse
from magent.definitions.agents.agent import Agent

MAX_CUT_OFF = 3
MAX_STALE_ROUNDS = 7  # in a row, that only repeat earlier calls and their results
MAX_FAMILIAR_ROUNDS = 49  # in a row, that only repeat earlier calls, or earlier failures
_RESULT_ID = re.compile(r"result_id=\w+")  # new for each long output, even the same one


class Limits:
    def __init__(self, settings: Settings, agent: Agent) -> None:
        self._max_steps, self._source = settings.max_sampling_requests, ""
        if agent.steps and agent.steps <= self._max_steps:
            self._max_steps, self._source = agent.steps, f"`steps` of {agent.name}"
        self._steps = self._cut_off = 0
        self._same_calls = _Repeats(MAX_FAMILIAR_ROUNDS)
        self._same_results = _Repeats(MAX_STALE_ROUNDS)
        self._same_failures = _Repeats(MAX_FAMILIAR_ROUNDS)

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
        calls = [(use.call.name, _meaning(use.call.arguments)) for use in uses]
        texts = [(_RESULT_ID.sub("", result.text), result.images) for result in results]
        stale = self._same_results.exhausted_by(set(map(hash, zip(calls, texts, strict=True))))
        # A success counts as new, whatever it says.
        failures = {hash(result.text if result.error else self._steps) for result in results}
        failing = self._same_failures.exhausted_by(failures)
        if self._same_calls.exhausted_by(set(map(hash, calls))) or stale or failing:
            raise MagentError(
                f"The model kept repeating its earlier calls ({uses[-1].title}), "
                "so the turn was stopped. Tell it what to try instead.",
                "repeat-limit",
            )


class _Repeats:
    """Counts the rounds in a row that bring nothing new, in whatever order they repeat."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._seen: set[int] = set()
        self._repeated: set[int] = set()  # since the last round that brought something new
        self._rounds = 0

    def exhausted_by(self, round: set[int]) -> bool:
        if not round <= self._seen:
            self._seen |= round
            self._repeated, self._rounds = set(), 0
            return False
        # Going through things a second time, as after a compaction, is not yet a loop.
        is_circling = round <= self._repeated or self._rounds >= MAX_FAMILIAR_ROUNDS
        self._repeated |= round
        self._rounds += 1
        return is_circling and self._rounds >= self._limit


def _meaning(arguments: str) -> str | bytes:
    """The arguments, whatever their order and spacing, and whatever reason is given for them."""
    try:
        values = msgspec.json.decode(arguments, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return arguments
    return msgspec.json.encode(values | {"reason": None}, order="sorted")
