"""Gets a turn's next reply from its model, and keeps the history within the model's window."""

import sys

from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.blocks import Context
from magent.content.events import Notice
from magent.content.messages import AssistantMessage, UserMessage
from magent.ledger.history import Placed
from magent.ledger.model import Turn
from magent.ledger.views import history_view
from magent.providers import prices
from magent.providers.choice import GPTEL
from magent.providers.failures import ProviderError
from magent.providers.history import checksum, images_in
from magent.providers.quirks import schemas
from magent.providers.quirks.written_calls import written_call
from magent.providers.request import Refusals, Request
from magent.runtime.model import sizes
from magent.runtime.model.compaction import CompactionFailed, Compactor
from magent.runtime.model.draft import Draft
from magent.runtime.model.requester import Requester
from magent.tools.catalog import is_from_server

_OVERFLOWS = 3  # for one reply; each compaction keeps less than the one before
_WRITTEN_CALLS = 2  # in a row, before the turn fails
_NOT_A_CALL = (
    "Nothing ran: you wrote the call to {} as text. Make it a real tool call. "
    "If you meant only to show it, answer again and put it in a code block after your words."
)


class TurnSampler:
    def __init__(
        self,
        requester: Requester,
        compactor: Compactor,
        turn: Turn,
        request: Request,
        is_default_model: bool,
    ) -> None:
        """`request` is all of it but the messages."""
        self._requester, self._compactor, self._turn = requester, compactor, turn
        self._is_default_model = is_default_model
        self._compacts_early = requester.settings.auto_compact
        refusals = requester.thread.note(f"refusals/{request.model.name}", Refusals)
        self._tools = [schemas.portable(t) if is_from_server(t.name) else t for t in request.tools]
        self._request = self._heeding(request, refusals or Refusals())

    async def sample(self, draft: Draft) -> AssistantMessage:
        """A call that was written as text is never run. The model gets to make it properly."""
        names, slips = {tool.name for tool in self._tools}, 0
        while tool := written_call(reply := await self._sample(draft), names):
            if (slips := slips + 1) > _WRITTEN_CALLS:
                raise MagentError(
                    f"{reply.model} keeps writing its call to {tool} as text, so nothing ran. "
                    "Turn on the server's parsing of tool calls (--jinja for llama.cpp, "
                    "--tool-call-parser for vLLM), or choose another model.",
                    "call-as-text",
                )
            draft.discard()
            correction = UserMessage((Context(_NOT_A_CALL.format(tool)),))
            self._requester.thread.append(self._turn, reply, correction)
            self._requester.user.show(Notice(f"The call to {tool} came as text. Asking again."))
        return reply

    async def _sample(self, draft: Draft) -> AssistantMessage:
        view = self._view()
        if self._compacts_early and await self._made_room(view):
            view = self._view()
        cured: list[str] = []
        while True:
            request = replace(self._request, messages=[message for _, message in view])
            try:
                reply = await self._requester.send(request, draft)
                break
            except ProviderError as error:
                draft.discard()
                if not await self._cure(error, request, cured.count(error.code)):
                    raise
                cured.append(error.code)
                view = self._view()
        self._requester.models.remember(request.model, self._is_default_model)
        size = sizes.context_size(request, [*view, (sys.maxsize, reply)])
        await self._requester.show_gauge(request.model, size)
        return reply

    def _view(self) -> list[Placed]:
        return history_view(self._requester.thread, self._turn).messages

    async def _made_room(self, view: list[Placed]) -> bool:
        """Compact if the window is nearly full. If that fails, the request may still fit."""
        model = self._request.model
        if len(view) == 1 and not model.facts.context_window:
            return False  # there is nothing to compact, so the price list need not load yet
        window, size = await prices.context_window(model), sizes.context_size(self._request, view)
        if not window or size <= window * sizes.FULL:
            return False
        try:
            return await self._compactor.make_room(self._request, size, window)
        except CompactionFailed as error:
            self._compacts_early = False
            self._requester.user.show(Notice(str(error)))
            return False

    async def _cure(self, error: ProviderError, request: Request, earlier: int) -> bool:
        """Whether something was changed that may let the request through."""
        model, refusals = request.model, request.refusals
        match error.code:
            case "overflow" if self._requester.settings.auto_compact and earlier < _OVERFLOWS:
                await self._compactor.recover(request, error)
            case "overflow":
                raise ProviderError(f"{error}\nUse /compact, or a larger model.", error.code)
            case "stale-reasoning" if not earlier:
                self._refuse(
                    replace(refusals, reasoning=refusals.reasoning + 1), "reasoning so far", error
                )
            case "image-refused" if not earlier and (shown := list(images_in(request.messages))):
                images = tuple({*refusals.images, *map(checksum, shown)})
                self._refuse(replace(refusals, images=images), "images so far", error)
            case "image-refused" if not earlier:  # it only used the word
                raise ProviderError(str(error)) from None
            case "schema-refused" if suspects := _suspects(request, error):
                loose = (*refusals.schemas, *suspects)
                self._refuse(replace(refusals, schemas=loose), "exact schema", error)
            case "unauthorized" if not earlier and model.name.startswith(f"{GPTEL}/"):
                renewed = await self._requester.models.named(model.name)
                self._request = replace(self._request, model=renewed)
                return renewed != model
            case _:
                return False
        return True

    def _refuse(self, refusals: Refusals, what: str, error: ProviderError) -> None:
        self._request = self._heeding(self._request, refusals)
        self._requester.thread.set_note(f"refusals/{self._request.model.name}", refusals)
        self._requester.user.show(Notice(f"{error}\nGoing on without the {what}."))

    def _heeding(self, request: Request, refusals: Refusals) -> Request:
        tools = [schemas.loosened(t) if t.name in refusals.schemas else t for t in self._tools]
        return replace(request, refusals=refusals, tools=tools)


def _suspects(request: Request, error: ProviderError) -> list[str]:
    """The MCP tools whose schemas may be to blame: those that `error` names, or else all."""
    foreign = [tool.name for tool in request.tools if is_from_server(tool.name)]
    named = [name for name in foreign if name in str(error)] or foreign
    return [name for name in named if name not in request.refusals.schemas]
