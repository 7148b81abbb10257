"""Replaces the older part of a conversation with a summary. A failure changes nothing."""

from collections.abc import Sequence
from typing import Protocol

from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.blocks import Context, Text
from magent.content.events import Notice
from magent.content.messages import Note, Summary, ToolUse, UserMessage
from magent.definitions.agents.roster import find_agent
from magent.definitions.files.org import load_prompt
from magent.definitions.prompt.assembly import Layer
from magent.ledger.history import Placed
from magent.ledger.model import Turn
from magent.ledger.views import history_view
from magent.providers import prices
from magent.providers.failures import ProviderError
from magent.providers.request import Model, Request
from magent.runtime.model import sizes
from magent.runtime.model.requester import Requester
from magent.runtime.model.transcript import transcript

# Shares of the room that the system prompt, the tools and the user's request leave.
_RECENT = 0.25  # kept as it is
_LATEST = 0.6  # the results that the model has yet to read are kept, up to this
_SUMMARY = 0.15

_WORTHWHILE = 0.1  # the least share of the window that an early compaction must replace
_TRANSCRIPT = 0.6  # the share of its own window that the compaction agent is given to read
_SHORTEST_TRANSCRIPT = 1000
_MOST_WORDS = 1500


class CompactionFailed(MagentError):
    def __init__(self, why: object) -> None:
        super().__init__(f"Could not compact, so the context is unchanged: {why}", "compaction")


class Briefing(Protocol):
    """What a turn tells its model besides the conversation."""

    @property
    def layers(self) -> Sequence[Layer]:
        """To name if nothing fits."""

    @property
    def standing(self) -> Sequence[Note]:
        """The notes that come again after a compaction, and so need room."""

    async def restore(self) -> None:
        """Give again what a compaction took."""


class Compactor:
    """For one turn."""

    def __init__(self, requester: Requester, turn: Turn, briefing: Briefing | None = None) -> None:
        self._requester, self._thread = requester, requester.thread
        self._turn, self._briefing = turn, briefing

    async def compact_all(self, instruction: str) -> str:
        """What /compact does."""
        thread, turn = self._thread, self._turn
        own = {item.id for item in turn.items}
        view = [placed for placed in history_view(thread, turn).messages if placed[0] not in own]
        if not view:
            return "There is nothing to compact yet."
        model = await self._requester.models.for_side_work()
        window = await prices.context_window(model)
        self._requester.user.show(Notice("Compacting the conversation…"))
        summary = await self._summarise(model, view, window, _words(window), instruction)
        thread.append(turn, summary)
        thread.set_in_context(turn, True)
        before, after = sizes.estimate(view), sizes.message_tokens(summary.message)
        measured = sizes.context_size(Request(model, "", ()), view)
        await self._requester.show_gauge(model, max(measured - before, 0) + after)
        return f"Compacted the conversation from about {before:,} tokens to {after:,}."

    async def make_room(self, request: Request, size: int, window: int) -> bool:
        """Compact before the window is full, unless that would gain too little to be worth it."""
        view = history_view(self._thread, self._turn).messages
        fixed = self._fixed(request, view)
        if fixed > window:
            why = f"The context_window of {request.model.name} is {window:,} tokens."
            raise self._does_not_fit(request, why)
        # Where the provider counts more than the estimate does, there is that much less room.
        scale = min((sizes.overhead(request) + sizes.estimate(view)) / size, 1)
        room = int(window * scale * sizes.FULL) - fixed
        kept = self._kept(view, room, _LATEST)
        if sizes.estimate(p for p in view if p[0] not in kept) < window * scale * _WORTHWHILE:
            return False
        await self._compact(request.model, view, kept, int(window * scale), room)
        return True

    async def recover(self, request: Request, overflow: ProviderError) -> None:
        """Compact after `request` was refused as too long, whatever the window was said to be."""
        view = history_view(self._thread, self._turn).messages
        refused = sizes.overhead(request) + sizes.estimate(view)
        window = min(await prices.context_window(request.model) or refused, refused)
        room = window - self._fixed(request, view)
        kept = self._kept(view, room, _RECENT)
        older = [message for id, message in view if id not in kept]
        if room <= 0 or not older or (len(older) == 1 and self._is_summary(view[0][0])):
            raise self._does_not_fit(request, str(overflow))
        try:
            await self._compact(request.model, view, kept, window, room)
        except CompactionFailed as failure:
            raise self._does_not_fit(request, f"{overflow}\n{failure}") from None

    async def _compact(
        self, model: Model, view: list[Placed], kept: set[int], window: int, room: int
    ) -> None:
        self._requester.user.show(
            Notice("The context is nearly full. Compacting the conversation…")
        )
        # The agent also reads the current request, to know what matters.
        shown = {id for id, _ in self._requests(view)}
        read = [placed for placed in view if placed[0] not in kept or placed[0] in shown]
        summary = await self._summarise(model, read, window, _words(room))
        if sizes.message_tokens(summary.message) >= sizes.estimate(
            p for p in view if p[0] not in kept
        ):
            raise CompactionFailed("the summary is no shorter than what it would replace.")
        self._thread.append(self._turn, replace(summary, kept=tuple(sorted(kept))))
        if self._briefing:
            await self._briefing.restore()

    def _fixed(self, request: Request, view: list[Placed]) -> int:
        """The tokens that no compaction can shrink."""
        requests = dict(self._requests(view))
        notes = history_view(self._thread, self._turn).notes
        carried = {note for id, note in notes if id in requests}
        standing = set(self._briefing.standing if self._briefing else ()) - carried
        returning = sum(sizes.text_tokens(note.text) for note in standing)
        return sizes.overhead(request) + sizes.estimate(requests.items()) + returning

    def _requests(self, view: list[Placed]) -> list[Placed]:
        """What the user asked in this turn, and the instructions that came with it."""
        ids = {item.id for item in self._turn.items if isinstance(item.body, UserMessage)}
        return [placed for placed in view if placed[0] in ids]

    def _kept(self, view: list[Placed], room: int, latest_share: float) -> set[int]:
        """The ids of the user's requests, and of as many of the latest groups as fit."""
        kept = {id for id, _ in self._requests(view)}
        used = 0
        for group in reversed(_groups(view)):
            if group[0][0] in kept:
                continue
            share = _RECENT if used or not isinstance(view[-1][1], ToolUse) else latest_share
            used += sizes.estimate(group)
            if used > room * share or self._is_summary(group[0][0]):
                break
            kept |= {id for id, _ in group}
        return kept

    def _is_summary(self, id: int) -> bool:
        items = (item for each in reversed(self._thread.turns) for item in each.items)
        return isinstance(next(item.body for item in items if item.id == id), Summary)

    async def _summarise(
        self,
        model: Model,
        view: list[Placed],
        window: int | None,
        words: int,
        instruction: str = "",
    ) -> Summary:
        """Each time that the provider finds the transcript too long, it gets half as much."""
        requester, messages = self._requester, [message for _, message in view]
        agent = find_agent("compaction", self._thread.header.scope, requester.paths)
        if agent.options.model not in (None, "inherit"):
            model = await requester.models.wished(agent.options.model)
            window = await prices.context_window(model)
        request = requester.tuned(model, agent.system_alone(), agent.options, agent)
        length = max(int((window or 2**30) * _TRANSCRIPT * sizes.BYTES_PER_TOKEN), 4000)
        while True:
            text = transcript(messages, length)
            prompt = load_prompt(
                "compaction/request", transcript=text, words=str(words), instruction=instruction
            )
            try:
                asked = [UserMessage((Text(prompt.strip()),))]
                reply = await requester.send(replace(request, messages=asked))
                break
            except ProviderError as error:
                length = len(text) // 2
                if error.code != "overflow" or length < _SHORTEST_TRANSCRIPT:
                    raise CompactionFailed(error) from None
        if reply.ending != "stop" or not reply.text.strip():
            raise CompactionFailed(f"{model.name} did not write a whole summary.")
        message = UserMessage(
            (Context(load_prompt("compaction/summary", summary=reply.text.strip())),)
        )
        return Summary(message, usage=reply.usage)

    def _does_not_fit(self, request: Request, why: str) -> MagentError:
        view = history_view(self._thread, self._turn).messages
        asked = sizes.estimate(self._requests(view))
        layers = self._briefing.layers if self._briefing else ()
        parts = [(sizes.text_tokens(layer.text), layer.source) for layer in layers]
        parts += [(sizes.tools_tokens(request), "the tools"), (asked, "your prompt")]
        parts += [(sizes.estimate(view) - asked, "the history")]
        largest = ", ".join(f"{name} ({n:,})" for n, name in sorted(parts, reverse=True)[:3] if n)
        return MagentError(
            f"{why}\nThe request does not fit. Its largest parts, in estimated tokens, are "
            f"{largest}. Shorten one of them, or choose a model with a larger window.",
            "overflow",
        )


def _groups(view: list[Placed]) -> list[list[Placed]]:
    """The view, cut only where no call is parted from its result."""
    groups: list[list[Placed]] = []
    for id, message in view:
        if groups and (isinstance(message, ToolUse) or id == groups[-1][-1][0]):
            groups[-1].append((id, message))
        else:
            groups.append([(id, message)])
    return groups


def _words(room: int | None) -> int:
    return _MOST_WORDS if room is None else max(100, min(int(room * _SUMMARY / 1.5), _MOST_WORDS))
