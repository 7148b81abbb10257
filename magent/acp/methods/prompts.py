"""Prompting, steering and cancelling."""

import time
from collections.abc import Awaitable

from magent.acp.blocks import ContentBlock, to_blocks
from magent.acp.routing import ClientRequest, SessionParams, method
from magent.acp.view.session import SessionView
from magent.config.errors import MagentError
from magent.content.blocks import Context
from magent.content.events import Notice
from magent.editor.origin import Origin
from magent.runtime.mail.handle import Ticket
from magent.runtime.mail.requests import TurnRequest

_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens"}


class PromptParams(SessionParams, frozen=True):
    prompt: list[ContentBlock]


@method("session/prompt")
def prompt(request: ClientRequest, params: PromptParams) -> Awaitable[dict[str, str]]:
    view = request.connection.view(params.session_id)
    origin = params.origin
    context = (Context(origin.buffer.describe()),) if origin.buffer else ()
    turn = TurnRequest(to_blocks(params.prompt) + context, params.sent_origin, skills=origin.skills)
    began = time.time()
    ticket = request.connection.actions.dispatch(view.session, turn)
    request.exchange.on_cancel = lambda: view.session.abort(ticket.id)
    return _stop_reason(view, ticket, began, origin)


async def _stop_reason(
    view: SessionView, ticket: Ticket, began: float, origin: Origin
) -> dict[str, str]:
    try:
        outcome = await ticket.outcome
        await view.show_changed_files(began, origin.review_key)
    finally:
        view.flush()
    if outcome.ending == "refusal":
        view.show(Notice(outcome.text))
        return {"stopReason": "refusal"}
    if outcome.status == "failed":
        raise MagentError(outcome.text, outcome.code or "error")
    completed = outcome.status == "completed"
    return {"stopReason": _STOP_REASONS[outcome.ending] if completed else "cancelled"}


@method("_session/steering")
async def steer(request: ClientRequest, params: PromptParams) -> dict[str, str]:
    taken = await request.connection.view(params.session_id).session.steer(to_blocks(params.prompt))
    return {"outcome": "injected" if taken else "promptRequired"}


@method("session/cancel")
def cancel(request: ClientRequest, params: SessionParams) -> None:
    request.connection.view(params.session_id).cancel()
