"""Gets a turn's next reply from its model, and keeps the history within the model's window."""

import sys

from msgspec.structs import replace

from magent.content.events import ContextMeasured, Notice
from magent.content.messages import AssistantMessage
from magent.ledger.model import Options
from magent.ledger.views import Placed, compaction_view
from magent.providers import prices
from magent.providers.choice import GPTEL
from magent.providers.failures import ProviderError
from magent.providers.history import checksum, images_in
from magent.providers.request import Model, Refusals, Request
from magent.runtime.model import sizes
from magent.runtime.model.choice import default_model, reach, remember, wished_model
from magent.runtime.model.requester import ask, tuned
from magent.runtime.model.usage import cost
from magent.runtime.session.state import SessionState
from magent.runtime.turn.preparation import PreparedTurn

_OVERFLOWS = 3  # for one reply; each compaction keeps less than the one before


class TurnSampler:
    def __init__(self, turn: PreparedTurn, request: Request) -> None:
        self._turn, self._state, self._request = turn, turn.state, request
        self._settings = turn.context.settings
        self._compacts_early = self._settings.auto_compact

    async def sample(self) -> AssistantMessage:
        view = self._view()
        if self._compacts_early and await self._made_room(view):
            view = self._view()
        cured: list[str] = []
        while True:
            request = replace(self._request, messages=[message for _, message in view])
            try:
                reply = await ask(self._state, self._settings, request, self._turn.submission.draft)
                break
            except ProviderError as error:
                self._turn.submission.draft.discard()
                if not await self._cure(error, request, cured.count(error.code)):
                    raise
                cured.append(error.code)
                view = self._view()
        remember(self._state, request.model, is_default=not self._turn.options.model)
        size = sizes.context_size(request, [*view, (sys.maxsize, reply)])
        await show_gauge(self._state, request.model, size)
        return reply

    def _view(self) -> list[Placed]:
        return compaction_view(self._state.thread, self._turn.context.turn)

    async def _made_room(self, view: list[Placed]) -> bool:
        """Compact if the window is nearly full. If that fails, the request may still fit."""
        model = self._request.model
        if len(view) == 1 and not model.facts.context_window:
            return False  # there is nothing to compact, so the price list need not load yet
        window, size = await prices.context_window(model), sizes.context_size(self._request, view)
        if not window or size <= window * sizes.FULL:
            return False
        from magent.runtime.model.compaction import CompactionFailed, make_room

        try:
            return await make_room(self._turn, self._request, size, window)
        except CompactionFailed as error:
            self._compacts_early = False
            self._state.link.show(Notice(str(error)))
            return False

    async def _cure(self, error: ProviderError, request: Request, earlier: int) -> bool:
        """Whether something was changed that may let the request through."""
        model, refusals = request.model, request.refusals
        match error.code:
            case "overflow" if self._settings.auto_compact and earlier < _OVERFLOWS:
                from magent.runtime.model.compaction import recover

                await recover(self._turn, request, error)
            case "overflow":
                raise ProviderError(f"{error}\nUse /compact, or a larger model.", error.code)
            case "stale-reasoning" if not earlier:
                self._refuse(
                    replace(refusals, reasoning=refusals.reasoning + 1), "reasoning", error
                )
            case "image-refused" if not earlier and (shown := list(images_in(request.messages))):
                images = tuple({*refusals.images, *map(checksum, shown)})
                self._refuse(replace(refusals, images=images), "images", error)
            case "unauthorized" if not earlier and model.name.startswith(f"{GPTEL}/"):
                renewed = await reach(self._state, self._settings, model.name)
                self._request = replace(self._request, model=renewed)
                return renewed.headers != model.headers
            case _:
                return False
        return True

    def _refuse(self, refusals: Refusals, what: str, error: ProviderError) -> None:
        self._request = replace(self._request, refusals=refusals)
        self._state.thread.set_note(f"refusals/{self._request.model.name}", refusals)
        self._state.link.show(Notice(f"{error}\nGoing on without the {what} so far."))


async def open_sampler(turn: PreparedTurn) -> TurnSampler:
    state, settings, name = turn.state, turn.context.settings, turn.options.model
    if not name:
        model = await default_model(state, settings)
    elif turn.submission.options.model and state.thread.header.kind != "child":
        model = await reach(state, settings, name)
    else:  # it is from an agent's file
        model = await wished_model(state, settings, name)
    options = turn.options.over(Options(effort=settings.default_effort))
    request = replace(
        tuned(state, model, turn.prompt.system, options, turn.agent),
        tools=turn.toolbox.specs,
        cache_key=state.thread.id,
        refusals=state.thread.note(f"refusals/{model.name}", Refusals) or Refusals(),
    )
    return TurnSampler(turn, request)


async def show_gauge(state: SessionState, model: Model, size: int) -> None:
    if window := await prices.context_window(model):
        state.link.show(ContextMeasured(size, window, cost(state.runtime.store, state.thread)))
