"""Every request that a session makes: within its spending limit, retried, and counted."""

from msgspec.structs import replace

from magent.config.settings import Settings
from magent.content.events import Notice
from magent.content.messages import AssistantMessage
from magent.definitions.agents.roster import Agent
from magent.ledger.model import Options
from magent.providers.request import Model, Request
from magent.providers.retries import Patience
from magent.providers.tuning import body_fields, merged, takes_effort
from magent.runtime.model.choice import say_once
from magent.runtime.model.draft import Draft
from magent.runtime.model.usage import check_spending, count
from magent.runtime.session.state import SessionState

_BRIEF_RETRIES = 2


def tuned(
    state: SessionState, model: Model, system: str, options: Options, agent: Agent
) -> Request:
    """A request with no messages yet. Raises if the model cannot think as `options` demand."""
    effort, thinking = options.effort or "auto", options.thinking or "auto"
    request = Request(model, system, (), fields=body_fields(model, effort, thinking))
    if effort != "auto" and thinking != "disabled" and not takes_effort(model, effort):
        say_once(state, f"{model.name} has no effort setting, so {effort!r} is not sent.")
    fields = merged(request.fields, agent.request_options)
    return replace(request, temperature=options.temperature, top_p=options.top_p, fields=fields)


async def ask(
    state: SessionState,
    settings: Settings,
    request: Request,
    draft: Draft | None = None,
    watched: bool = True,
) -> AssistantMessage:
    """The reply. Unless the request is `watched`, its retries are few and silent."""
    heard = draft or Draft(lambda event: None)
    if settings.spending_limit:
        check_spending(state.runtime.store, state.thread, settings.spending_limit)
    patience = Patience(settings.request_timeout, settings.max_retries, settings.offline_timeout)
    if not watched:
        patience = replace(patience, retries=min(patience.retries, _BRIEF_RETRIES), offline=0)

    def retrying(why: str) -> None:
        heard.discard()
        if watched:
            state.link.show(Notice(why))

    reply = await state.runtime.sampler.sample(request, heard, patience, retrying, state.link)
    count(state.thread, request.model.name, reply.usage)
    if settings.spending_limit and (not reply.usage or reply.usage.cost is None):
        say_once(
            state,
            f"The cost of {request.model.name} is unknown, so spending_limit cannot count it. "
            "Give the model a `price` in config.toml.",
        )
    return reply
