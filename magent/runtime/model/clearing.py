"""Replaces stale tool results with a line that says how to get them back.

A cached request costs little, and each clearing has the provider read again all that follows the
first result cleared. So results go in batches: when keeping them has cost as much as that would,
or when the window is filling up.
"""

from collections.abc import Iterator

import trio
from msgspec import Struct

from magent.content.messages import AssistantMessage, Clearing, ToolUse
from magent.content.notes import notes_part
from magent.ledger.history import Placed
from magent.ledger.model import Turn
from magent.ledger.views import history_view
from magent.providers import prices
from magent.providers.request import Request
from magent.runtime.model import sizes
from magent.runtime.model.requester import Requester
from magent.tools.catalog import is_from_server
from magent.tools.kit.spill import Spill

# A result is old once this many rounds, and this many tokens, have followed it.
_OLD_ROUNDS, _OLD_TOKENS = 16, 12_000
_LATEST_ROUNDS = 2  # never cleared
_SMALLEST_RESULT, _SMALLEST_BATCH = 100, 16_000  # in tokens
_NEW_TO_CACHED = 12  # the usual ratio of the two prices
_ROUNDS_BETWEEN_LOOKS = 4

# Shares of the window.
_CROWDED, _ROOMY, _WORTHWHILE = 0.7, 0.45, 0.1

_REPEATABLE = ("read", "search")


class _Result(Struct, frozen=True):
    id: int
    use: ToolUse
    tokens: int
    following: int  # tokens, from it to the end of the history
    is_superseded: bool
    stale_for: int  # rounds; 0 while it is fresh


class Clearer:
    """For one turn. `request` is all of it but the messages."""

    def __init__(self, requester: Requester, turn: Turn, request: Request) -> None:
        self._requester, self._turn, self._request = requester, turn, request
        self._rounds = 0

    async def clear_if_due(self) -> None:
        """Call before each request."""
        requester, rounds = self._requester, self._rounds
        self._rounds += 1
        if not (requester.settings.clear_stale_results and requester.settings.auto_compact):
            return
        view = history_view(requester.thread, self._turn).messages
        if len(view) <= 2 * _LATEST_ROUNDS:
            return
        size = sizes.context_size(self._request, view)
        window = await prices.context_window(self._request.model)
        # Such a model loses its thinking from the first change on, so its turn is left alone.
        is_thinking = rounds and self._request.model.facts.binds_thinking
        if window and size > window * _CROWDED:
            batch = _to_make_room(view, size, window)
        elif not is_thinking and not rounds % _ROUNDS_BETWEEN_LOOKS:
            batch = _to_save_money(view)
        else:
            return
        if batch:
            stubs = await trio.to_thread.run_sync(self._stubs, batch)
            freed = _tokens(batch) - sum(map(sizes.text_tokens, stubs.values()))
            requester.thread.append(self._turn, Clearing(stubs, freed))

    def _stubs(self, batch: list[_Result]) -> dict[int, str]:
        return {result.id: self._stub(result.use) for result in batch}

    def _stub(self, use: ToolUse) -> str:
        """What had effects must not be run again just to see its output."""
        if use.kind in _REPEATABLE or not use.result:
            return "[Cleared. Repeat the call if you need it.]"
        spill = Spill(self._requester.paths, self._requester.thread.id)
        spill.write(use.result.text)
        return f"[Cleared.] {spill.pointer}"


def _to_save_money(view: list[Placed]) -> list[_Result]:
    stale = [result for result in _results(view) if result.stale_for]
    if _tokens(stale) < _SMALLEST_BATCH:
        return []
    wasted = sum(result.tokens * result.stale_for for result in stale)
    read_again = stale[-1].following - _tokens(stale)
    return stale if wasted >= read_again * _NEW_TO_CACHED else []


def _to_make_room(view: list[Placed], size: int, window: int) -> list[_Result]:
    """The superseded, then the oldest. Nothing if a compaction would have to follow anyway."""
    batch, left = [], size
    for result in sorted(_results(view), key=lambda each: (not each.is_superseded, each.id)):
        if left > window * _ROOMY or result.stale_for:
            batch.append(result)
            left -= result.tokens
    return batch if size - left >= window * _WORTHWHILE and left <= window * _CROWDED else []


def _results(view: list[Placed]) -> Iterator[_Result]:
    """Those that may be cleared, the latest first."""
    rounds = following = rounds_old = 0
    repeated: dict[tuple[str, str], int] = {}  # how many rounds ago each call last gave a result
    for id, message in reversed(view):
        is_old = rounds >= _OLD_ROUNDS and following >= _OLD_TOKENS
        following += sizes.message_tokens(message)
        if isinstance(message, AssistantMessage):
            rounds, rounds_old = rounds + 1, rounds_old + is_old
        elif isinstance(message, ToolUse) and (tokens := _clearable_tokens(message)):
            call = message.call.name, message.call.arguments
            since = repeated.get(call, 0)
            repeated[call] = rounds + 1
            if rounds >= _LATEST_ROUNDS:
                stale_for = max(since, rounds_old + is_old)
                yield _Result(id, message, tokens, following, bool(since), stale_for)


def _clearable_tokens(use: ToolUse) -> int:
    """0 for what must stay: the user's and children's answers, skills, and what is short."""
    is_output = use.kind not in ("think", "other") or is_from_server(use.call.name)
    if not use.result or not is_output or use.result.error == "rejected":
        return 0
    if use.kind == "read" and "SKILL.md" in use.call.arguments:
        return 0
    tokens = sizes.result_tokens(use) - sizes.text_tokens(notes_part(use.result.text))
    return tokens if tokens >= _SMALLEST_RESULT else 0


def _tokens(results: list[_Result]) -> int:
    return sum(result.tokens for result in results)
